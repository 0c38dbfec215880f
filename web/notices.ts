// A Vite plugin that collects the licences of the packages that went into the build.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import type { Plugin } from 'vite';

interface Manifest {
  version: string;
  license: string;
  dependencies: Record<string, string>;
}

function manifest(folder: string): Manifest {
  return JSON.parse(readFileSync(`${folder}/package.json`, 'utf8')) as Manifest;
}

function notice(name: string): string {
  const folder = `node_modules/${name}`;
  const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  if (!files.length) throw new Error(`${folder} has no licence file`);
  const { version, license } = manifest(folder);
  const texts = files.map((file) => readFileSync(`${folder}/${file}`, 'utf8'));
  return `\n======== ${name} ${version} (npm, ${license})\n\n${texts.join('\n')}`;
}

export function writeNotices(path: string): Plugin {
  // Fonts and Vite's own helpers are built in without being modules.
  const names = new Set(Object.keys(manifest('.').dependencies));
  return {
    name: 'write-notices',
    apply: 'build',
    moduleParsed({ id }): void {
      const name = /node_modules\/((?:.*\/node_modules\/)?(?:@[^/]+\/)?[^/]+)/.exec(id)?.[1];
      if (name) names.add(name);
    },
    closeBundle(): void {
      writeFileSync(path, [...names].sort().map(notice).join(''));
    },
  };
}
