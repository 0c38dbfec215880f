// What is shown in place of content: nothing yet, still loading, or an error.
import type { UseQueryResult } from '@tanstack/react-query';
import { CircleAlert, LoaderCircle, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { ApiError } from '../api/client';
import { t } from '../i18n';

export function Empty({
  icon: Icon,
  title,
  hint,
}: {
  icon: LucideIcon;
  title: string;
  hint?: string;
}): ReactNode {
  return (
    <div className="empty">
      <Icon />
      <h3>{title}</h3>
      {hint && <p>{hint}</p>}
    </div>
  );
}

export function Loading(): ReactNode {
  return (
    <div className="empty loading" role="status" aria-label={t('Loading')}>
      <LoaderCircle className="spin" />
    </div>
  );
}

function explain(error: Error | string): string {
  if (typeof error === 'string') return error;
  if (error instanceof ApiError && error.status === 401)
    return t('Open the link that samovar serve printed when it started.');
  return error instanceof TypeError && /fetch|load failed/i.test(error.message)
    ? t('The server does not answer.')
    : error.message;
}

/** Lines after the first quote code, and point into it. */
function Message({ text }: { text: string }): ReactNode {
  const [first, ...rest] = text.trimEnd().split('\n');
  return (
    <div>
      {first}
      {rest.length > 0 && <pre>{rest.join('\n')}</pre>}
    </div>
  );
}

export function ErrorNote({ error }: { error: Error | string | null | undefined }): ReactNode {
  return (
    error && (
      <div className="note bad" role="alert">
        <CircleAlert /> <Message text={explain(error)} />
      </div>
    )
  );
}

/** The query's data once it has come, or its error. */
export function Loaded<T>({
  query,
  children,
}: {
  query: UseQueryResult<T>;
  children: (data: T) => ReactNode;
}): ReactNode {
  if (query.error) return <ErrorNote error={query.error} />;
  return query.data === undefined ? <Loading /> : children(query.data);
}
