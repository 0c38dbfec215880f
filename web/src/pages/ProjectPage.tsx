// The files of the served folder.
import {
  Code,
  File,
  FileBraces,
  FolderOpen,
  ListChecks,
  type LucideIcon,
  Plus,
  Sheet,
  Star,
  Workflow,
} from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { request, withQuery } from '../api/client';
import { refresh, useFiles, useInfo, useRuns } from '../api/queries';
import { type FileKind, type FileText, isRunnable, type ProjectFile, type Run } from '../api/types';
import type { Group } from '../canvas/looks';
import { drafts } from '../editor/drafts';
import { type Phrase, t } from '../i18n';
import { moment, size } from '../i18n/format';
import { href } from '../route';
import { Status } from '../runs/Status';
import { Button } from '../ui/Button';
import { DeleteButton } from '../ui/DeleteButton';
import { SearchInput } from '../ui/inputs';
import { Empty, Loaded } from '../ui/notices';
import { Tabs } from '../ui/Tabs';
import { type NewFile, NewFileDialog } from './NewFileDialog';

const MOST_SHOWN = 500;

const KINDS: Record<FileKind, [Phrase, LucideIcon, Group]> = {
  pipeline: ['Pipeline', Workflow, 'Input'],
  job: ['Job', ListChecks, 'Flow'],
  model: ['Star model', Star, 'Transform'],
  sql: ['SQL', Code, 'Combine'],
  data: ['Data', Sheet, 'Output'],
  other: ['Other', File, 'Files'],
};

async function deleteFile(path: string): Promise<void> {
  const { version } = await request<FileText>('GET', withQuery('file', { path }));
  await request('DELETE', withQuery('file', { path, version }));
  drafts.delete(path);
  await refresh('files');
}

function FileRow({
  file: { path, kind, modified, size: bytes },
  last,
}: {
  file: ProjectFile;
  last: Run | undefined;
}): ReactNode {
  const [label, KindIcon, group] = KINDS[kind];
  const Icon = kind === 'data' && /\.(nd)?json/.test(path) ? FileBraces : KindIcon;
  const cut = path.lastIndexOf('/') + 1;
  return (
    <tr>
      <td>
        <a className="file-link" href={href('file', path)}>
          <span className="step-icon" data-group={group}>
            <Icon />
          </span>
          <span>
            <span className="muted">{path.slice(0, cut)}</span>
            <b>{path.slice(cut)}</b>
          </span>
          {drafts.get(path)?.isDirty && <span className="badge warn">{t('Unsaved changes')}</span>}
        </a>
      </td>
      <td className="muted">
        {t(label)}
        {/\.(ktr|kjb)$/i.test(path) && ' · Kettle'}
      </td>
      <td>
        {last && (
          <a href={href('history', last.id)}>
            <Status status={last.status} />
          </a>
        )}
      </td>
      <td className="muted">{moment(modified)}</td>
      <td className="muted number">{size(bytes)}</td>
      <td className="actions">
        {isRunnable({ kind }) && <DeleteButton name={path} onDelete={() => deleteFile(path)} />}
      </td>
    </tr>
  );
}

function FileTable({ files, truncated }: { files: ProjectFile[]; truncated: boolean }): ReactNode {
  const runs = useRuns().data?.runs;
  const order = Object.keys(KINDS);
  const sorted = [...files].sort(
    (a, b) => order.indexOf(a.kind) - order.indexOf(b.kind) || a.path.localeCompare(b.path),
  );
  return (
    <>
      <table className="table">
        <thead>
          <tr>
            <th>{t('Name')}</th>
            <th>{t('Type')}</th>
            <th>{t('Last run')}</th>
            <th>{t('Changed')}</th>
            <th className="number">{t('Size')}</th>
            <th />
          </tr>
        </thead>
        <tbody>
          {sorted.slice(0, MOST_SHOWN).map((file) => (
            <FileRow key={file.path} file={file} last={runs?.find((run) => run.path === file.path)} />
          ))}
        </tbody>
      </table>
      {(truncated || files.length > MOST_SHOWN) && (
        <p className="aside">{t('There are more files than are shown.')}</p>
      )}
    </>
  );
}

export function ProjectPage(): ReactNode {
  const [search, setSearch] = useState('');
  const [kind, setKind] = useState<FileKind | ''>('');
  const [creating, setCreating] = useState<NewFile>();
  const { project } = useInfo();
  const query = useFiles();
  const kinds = Object.entries(KINDS).filter(([each]) =>
    query.data?.files.some((file) => file.kind === each),
  );
  const matches = (file: ProjectFile): boolean =>
    (!kind || file.kind === kind) && file.path.toLowerCase().includes(search.toLowerCase());
  return (
    <div className="page">
      <header>
        <h1>{project.split('/').at(-1)}</h1>
        <Button
          icon={Plus}
          onClick={() => setCreating({ title: t('New job'), path: 'job.yml', text: () => 'job: []\n' })}
        >
          {t('New job')}
        </Button>
        <Button
          look="primary"
          icon={Plus}
          onClick={() =>
            setCreating({ title: t('New pipeline'), path: 'pipeline.yml', text: () => 'steps: []\n' })
          }
        >
          {t('New pipeline')}
        </Button>
      </header>
      <div className="filters">
        <SearchInput label={t('Search files')} value={search} onChange={setSearch} />
        <Tabs
          look="pills"
          value={kind}
          onChange={setKind}
          tabs={[['', t('All')], ...kinds.map(([each, [label]]) => [each as FileKind, t(label)] as const)]}
        />
      </div>
      <div className="card">
        <Loaded query={query}>
          {({ files, truncated }) =>
            files.some(matches) ? (
              <FileTable files={files.filter(matches)} truncated={truncated} />
            ) : files.length ? (
              <Empty icon={FolderOpen} title={t('Nothing matches')} />
            ) : (
              <Empty
                icon={FolderOpen}
                title={t('This folder is empty')}
                hint={t('Make a pipeline, or copy data and Kettle files into the folder.')}
              />
            )
          }
        </Loaded>
      </div>
      {creating && <NewFileDialog file={creating} onClose={() => setCreating(undefined)} />}
    </div>
  );
}
