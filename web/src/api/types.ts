// The shapes of docs/api.md.

type OptionKind =
  | 'text'
  | 'column'
  | 'path'
  | 'connection'
  | 'expr'
  | 'sql'
  | 'bool'
  | 'int'
  | 'choice'
  | 'type'
  | 'stream'
  | 'struct'
  | 'node';

export interface Option {
  name: string;
  kind: OptionKind;
  help: string;
  required?: boolean;
  list?: boolean;
  default?: string;
  choices?: string[];
  members?: Option[];
}

export interface Kind {
  name: string;
  help: string;
  family: string;
  input?: 'one' | 'none' | 'optional' | 'many';
  writes?: boolean;
  extensions?: string[];
  options: Option[];
}

export interface Catalog {
  steps: Kind[];
  actions: Kind[];
  step_options: Option[];
  entry_options: Option[];
  pipeline_options: Option[];
  job_options: Option[];
  functions: { name: string; usage: string; help: string }[];
}

export interface Info {
  version: string;
  project: string;
  timezone: string;
}

export type FileKind = 'pipeline' | 'job' | 'model' | 'sql' | 'data' | 'other';
export interface ProjectFile {
  path: string;
  size: number;
  modified: number;
  kind: FileKind;
}
export const isRunnable = ({ kind }: { kind: FileKind }): boolean => kind !== 'data' && kind !== 'other';
export interface FileText {
  path: string;
  text: string;
  version: string;
}

export type Json = string | number | boolean | null | Json[] | { [key: string]: Json };
export type Params = Record<string, string>;
export interface RunInputs {
  params: Params;
  options: Params;
}
export interface Source {
  path: string;
  text?: string;
  params?: Params;
  options?: Params;
}

export interface Column {
  name: string;
  type: string;
}
export interface ProfiledColumn extends Column {
  nulls?: number;
  distinct?: number;
  min?: string;
  max?: string;
  histogram?: { label: string; count: number }[];
}
export interface Rows {
  columns: ProfiledColumn[];
  rows: (string | null)[][];
  truncated: boolean;
}

interface DiagramStep {
  name: string;
  type: string;
  index: number;
  line: number;
  position?: [number, number];
  summary: string;
  options: Json;
  input: Column[] | null;
  columns: Column[] | null;
  ports: { name: string; columns: Column[] | null }[];
}
interface DiagramHop {
  from: string;
  to: string;
  port: string | null;
  kind: 'main' | 'side' | 'after' | 'success' | 'failure' | 'always';
}
export interface Problem {
  step: string | null;
  line: number | null;
  message: string;
  unjudged: boolean;
}
export interface Diagram {
  dialect: string;
  kind: 'pipeline' | 'job';
  editable: boolean;
  params: Record<string, string | null>;
  steps: DiagramStep[];
  hops: DiagramHop[];
  problems: Problem[];
}

export interface Origin {
  step: string;
  column: string;
  how: 'read' | 'made' | 'passed';
  detail?: string;
}

export interface Connection {
  name: string;
  url: string;
  has_password: boolean;
}

export type RunStatus = 'running' | 'succeeded' | 'failed' | 'stopped';
export interface Run {
  id: number;
  path: string;
  params: Params | null;
  status: RunStatus;
  trigger: 'manual' | 'schedule' | 'retry';
  started: number;
  duration_ms: number;
  rows_read: number;
  rows_written: number;
  rows_rejected: number;
  error: string | null;
}
export interface LiveStep {
  name: string;
  rows_in?: number;
  rows_out?: number;
  rows_rejected?: number;
  busy_ms?: number;
  status?: RunStatus;
}
export interface LiveHop {
  from: string;
  to: string;
  port: string | null;
  rows: number;
}
interface Live {
  seconds: number;
  steps: LiveStep[];
  hops: LiveHop[];
}
export interface RunDetail extends Run {
  progress: Live | null;
}

export interface ScheduleSettings {
  id?: number;
  path: string;
  params?: Params;
  options?: Params;
  enabled?: boolean;
  timezone?: string;
  cron?: string;
  every?: number;
  own?: boolean;
  watch?: string;
  retries?: number;
  retry_seconds?: number;
  overlap?: boolean;
  missed?: 'once' | 'skip';
  webhook?: string;
  mail?: string;
}
export interface Schedule extends ScheduleSettings {
  id: number;
  next: number | null;
  last: Run | null;
  skipped: number;
  last_skipped: number | null;
}
export interface Task {
  name: string;
  schedule: string;
  next: number | null;
}
