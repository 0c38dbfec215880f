// The facts and dimensions that a pipeline's `star` steps declare.
import type { Option } from '../api/types';
import type { Step } from './graph';
import { rowsOf } from './structs';
import { textOf, type Values } from './yaml';

/** A name that several options list has the role of the last. */
const LISTS = ['columns', 'untracked', 'overwrite', 'key'] as const;
export type Role = (typeof LISTS)[number] | 'id' | 'link';

interface StarColumn {
  name: string;
  role: Role;
  /** The input column, or the dimension's key, that fills it. */
  source: string;
}
export interface StarTable {
  name: string;
  alias: string;
  /** What other tables call a dimension's surrogate key. */
  keyName: string;
  columns: StarColumn[];
}
export interface Star {
  step: string;
  fact: StarTable;
  dimensions: StarTable[];
}

function columnsOf(options: Option[], values: Values, keyNames: string[]): StarColumn[] {
  const columns = new Map<string, StarColumn>();
  const add = (name: string, role: Role, from = ''): void => {
    const source = from || (columns.get(name)?.source ?? name);
    if (name)
      columns.set(name, { name, source, role: role !== 'id' && keyNames.includes(source) ? 'link' : role });
  };
  for (const role of LISTS)
    for (const option of options.filter(({ name }) => name === role))
      for (const row of rowsOf(option, values.get(role)))
        add(textOf(row.get('name')), role, textOf(row.get('from')));
  add(textOf(values.get('calendar')), 'key');
  add(textOf(values.get('id')), 'id');
  const rank = ({ role }: StarColumn): number => ['link', 'key', 'id'].indexOf(role);
  return [...columns.values()].sort((a, b) => rank(b) - rank(a));
}

function keyNameOf(dimension: Values): string {
  return textOf(dimension.get('as')) || `${textOf(dimension.get('name')).replace(/^(.*\.)?dim_/, '')}_key`;
}

/** A fact that lists no columns stores those of `input` that no dimension takes. */
export function starOf(step: Step, input: string[]): Star {
  const options = step.kind?.options ?? [];
  const option = options.find((each) => each.name === 'dimensions');
  const rows = option ? rowsOf(option, step.values.get('dimensions')) : [];
  const keyNames = rows.map(keyNameOf);
  const dimensions = rows.map((row): StarTable => {
    const alias = textOf(row.get('name'));
    return {
      name: textOf(row.get('table')) || alias,
      alias,
      keyName: keyNameOf(row),
      columns: columnsOf(option?.members ?? [], row, keyNames),
    };
  });
  const declared = columnsOf(options, step.values, keyNames);
  const unlisted = (names: string[], columns: StarColumn[], role: Role): StarColumn[] =>
    names
      .filter((name) => !columns.some(({ source }) => source === name))
      .map((name) => ({ name, role, source: name }));
  const links = unlisted(
    rows.filter((row) => row.get('in_fact') !== 'false').map(keyNameOf),
    declared,
    'link',
  );
  const rest = step.values.has('columns')
    ? []
    : unlisted(input, [...declared, ...dimensions.flatMap(({ columns }) => columns)], 'columns');
  const isKey = ({ role }: StarColumn): boolean => role === 'id' || role === 'key';
  const columns = [
    ...declared.filter(isKey),
    ...links,
    ...declared.filter((column) => !isKey(column)),
    ...rest,
  ];
  const name = textOf(step.values.get('table'));
  return { step: step.name, fact: { name, alias: name, keyName: '', columns }, dimensions };
}
