// Past runs, with charts of their durations and rows.
import { History } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useFiles, useRuns } from '../api/queries';
import { isRunnable, type Run } from '../api/types';
import { t } from '../i18n';
import { compact, count, duration, moment } from '../i18n/format';
import { href } from '../route';
import { Status } from '../runs/Status';
import { Button } from '../ui/Button';
import { Chart, type Datum } from '../ui/Chart';
import { Select } from '../ui/inputs';
import { Empty, Loaded } from '../ui/notices';

const PAGE_SIZE = 100;
const CHARTED = 60;
const TRIGGERS = { manual: 'By hand', schedule: 'Schedule', retry: 'Retry' } as const;

function Charts({ runs }: { runs: Run[] }): ReactNode {
  const ended = runs
    .filter((run) => run.status !== 'running')
    .slice(0, CHARTED)
    .reverse();
  const series = (key: 'duration_ms' | 'rows_written'): Datum[] =>
    ended.map((run) => ({ label: `#${run.id}`, value: run[key], bad: run.status === 'failed' }));
  return (
    <div className="two">
      <div className="card">
        <Chart title={t('Duration')} data={series('duration_ms')} format={duration} />
      </div>
      <div className="card">
        <Chart title={t('Rows written')} data={series('rows_written')} format={compact} />
      </div>
    </div>
  );
}

function RunTable({ runs }: { runs: Run[] }): ReactNode {
  return (
    <table className="table">
      <thead>
        <tr>
          {[t('File'), t('Status'), t('Started'), t('Started by')].map((title) => (
            <th key={title}>{title}</th>
          ))}
          {[t('Duration'), t('Rows read'), t('Rows written'), t('Rejected')].map((title) => (
            <th key={title} className="number">
              {title}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {runs.map((run) => (
          <tr key={run.id}>
            <td>
              <a href={href('history', run.id)}>
                <span className="muted">#{run.id}</span> <b>{run.path}</b>
              </a>
            </td>
            <td title={run.error ?? undefined}>
              <Status status={run.status} />
            </td>
            <td className="muted">{moment(run.started)}</td>
            <td className="muted">{t(TRIGGERS[run.trigger])}</td>
            <td className="number">{run.status !== 'running' && duration(run.duration_ms)}</td>
            {[run.rows_read, run.rows_written, run.rows_rejected].map((rows, i) => (
              <td key={i} className="number">
                {count(rows)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export function HistoryPage(): ReactNode {
  const [path, setPath] = useState('');
  const [limit, setLimit] = useState(PAGE_SIZE);
  const runnable = useFiles().data?.files.filter(isRunnable) ?? [];
  return (
    <div className="page">
      <header>
        <h1>{t('History')}</h1>
        <Select
          aria-label={t('File')}
          value={path}
          onChange={setPath}
          choices={[['', t('All files')], ...runnable.map((file) => [file.path, file.path] as const)]}
        />
      </header>
      <Loaded query={useRuns(path || undefined, limit)}>
        {({ runs }) =>
          runs.length ? (
            <>
              <Charts runs={runs} />
              <div className="card">
                <RunTable runs={runs} />
              </div>
              {runs.length === limit && (
                <Button onClick={() => setLimit(limit + PAGE_SIZE)}>{t('Show older runs')}</Button>
              )}
            </>
          ) : (
            <div className="card">
              <Empty
                icon={History}
                title={t('No runs yet')}
                hint={t('Every run is kept here, with its log.')}
              />
            </div>
          )
        }
      </Loaded>
    </div>
  );
}
