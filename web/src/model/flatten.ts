// The shape of some JSON documents, and the `flatten` step that reads chosen paths of it.
import type { Json } from '../api/types';
import { freeName } from './graph';
import { shortList, toText, type Value } from './yaml';

/** A member's name, or null for each element of an array. */
type Path = (string | null)[];

export interface Shape {
  path: Path;
  /** The scalars seen here. */
  samples: (string | number | boolean)[];
  children: Map<string | null, Shape>;
}

function absorb(shape: Shape, value: Json): void {
  if (value === null) return;
  if (typeof value !== 'object') return void shape.samples.push(value);
  const members = Array.isArray(value) ? value.map((item) => [null, item] as const) : Object.entries(value);
  for (const [key, member] of members) {
    const child = shape.children.get(key) ?? { path: [...shape.path, key], samples: [], children: new Map() };
    shape.children.set(key, child);
    absorb(child, member);
  }
}

export function shapeOf(documents: Json[]): Shape {
  const root: Shape = { path: [], samples: [], children: new Map() };
  for (const document of documents) absorb(root, document);
  return root;
}

export function typeOf({ samples, children }: Shape): string {
  if (children.size) return 'json';
  if (!samples.length) return 'text';
  if (samples.every((sample) => typeof sample === 'boolean')) return 'bool';
  if (samples.every(Number.isSafeInteger)) return 'int';
  const isShortNumber = (sample: unknown): boolean =>
    typeof sample === 'number' && Math.abs(sample) <= Number.MAX_SAFE_INTEGER;
  return samples.every(isShortNumber) ? 'double' : 'text';
}

export function spell(path: Path): string {
  const part = (key: string | null): string =>
    key === null ? '[]' : /^[\p{L}_][\p{L}\d_]*$/u.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
  return path.map(part).join('').replace(/^\./, '');
}

/** The path of the innermost array that holds the value; empty outside any. */
function levelOf(path: Path): Path {
  return path.slice(0, path.lastIndexOf(null) + 1);
}

/** A level goes by the key before it or, where that is unclear, by its number. */
function levelName(level: Path, chains: string[]): string {
  const key = level.at(-2);
  const isClear = key && (chains.length > 1 || chains.join().split(`${key}[]`).length === 2);
  return isClear ? key : String(level.filter((part) => part === null).length);
}

function columnSettings(shape: Shape, name: string, chains: string[]): Value {
  const level = levelOf(shape.path);
  const inside = spell(shape.path.slice(level.length)) || '.';
  const path = level.length || !chains.length ? inside : `$${inside.startsWith('[') ? '' : '.'}${inside}`;
  const settings = new Map([['type', typeOf(shape)]]);
  if (path !== name) settings.set('path', path);
  if (level.length && (chains.length > 1 || chains[0] !== spell(level)))
    settings.set('of', levelName(level, chains));
  return settings.size === 1 ? typeOf(shape) : settings;
}

/** A pipeline that reads the file and makes a column of each chosen path. */
export function flattenPipeline(file: string, chosen: Shape[]): string {
  const levels = [...new Set(chosen.map((shape) => spell(levelOf(shape.path))))].filter(Boolean);
  const chains = levels.filter(
    (level) => !levels.some((other) => other !== level && other.startsWith(level)),
  );
  const columns = new Map<string, Value>();
  for (const shape of chosen) {
    const keys = shape.path.filter((key) => key !== null);
    const last = keys.at(-1) ?? 'value';
    const name = freeName(columns.has(last) ? keys.slice(-2).join('_') : last, new Set(columns.keys()));
    columns.set(name, columnSettings(shape, name, chains));
  }
  const read = new Map([
    ['read_json', file],
    ['as', 'document'],
  ]);
  const head: [string, Value] = chains.length
    ? ['flatten', shortList(chains) ?? null]
    : ['expand_json', 'document'];
  return toText(new Map([['steps', [read, new Map([head, ['columns', columns]])]]]));
}
