// The icon, colour and familiar names of each kind of step. A kind that is not listed gets its group's.
import * as icons from 'lucide-react';
import type { Kind } from '../api/types';
import { type Phrase, t } from '../i18n';

export const GROUPS = [
  'Input',
  'Transform',
  'Combine',
  'Flow',
  'Output',
  'Files',
] as const satisfies Phrase[];
export type Group = (typeof GROUPS)[number];

/** An icon, the name in Chinese, and what Kettle's users would search for. */
type Known = [icons.LucideIcon, string, string?];

const KNOWN: Record<Group, Record<string, Known>> = {
  Input: {
    read_table: [icons.Database, '表输入', 'table input'],
    read_csv: [icons.FileSpreadsheet, '文本文件输入', 'text file input'],
    read_json: [icons.FileBraces, 'JSON 输入', 'json input'],
    read_excel: [icons.Sheet, 'Excel 输入', 'excel input'],
    read_xml: [icons.FileCode, 'XML 输入', 'get data from xml'],
    read_parquet: [icons.FileBox, 'Parquet 输入'],
    read_changes: [icons.DatabaseZap, '增量读取'],
    values: [icons.Grid3x3, '自定义常量数据', 'data grid generate rows'],
  },
  Transform: {
    compute: [icons.Calculator, '计算 / 增加常量', 'calculator formula add constants'],
    select: [icons.Columns3, '字段选择', 'select values'],
    rename: [icons.TextCursorInput, '字段改名'],
    drop: [icons.Eraser, '移除字段'],
    sort: [icons.ArrowDownAZ, '排序记录', 'sort rows'],
    group: [icons.Sigma, '分组', 'group by aggregate'],
    distinct: [icons.CopyMinus, '去除重复记录', 'unique rows'],
    flatten: [icons.ListTree, '展平 JSON'],
    expand_json: [icons.Braces, '展开 JSON'],
    window: [icons.ChartNoAxesGantt, '分析查询', 'analytic query'],
    pivot: [icons.Table2, '行转列', 'row denormaliser'],
    unpivot: [icons.Rows3, '列转行', 'row normaliser'],
    sql: [icons.SquareTerminal, 'SQL 查询'],
    script: [icons.Code, 'JavaScript 代码', 'modified javascript value'],
  },
  Combine: {
    lookup: [icons.Search, '流查询', 'stream lookup'],
    lookup_table: [icons.DatabaseSearch, '数据库查询', 'database lookup'],
    query: [icons.DatabaseZap, '数据库连接', 'database join'],
    join: [icons.Blend, '记录集连接', 'merge join'],
    union: [icons.Merge, '追加流', 'append streams'],
    diff: [icons.GitCompareArrows, '合并记录', 'merge rows'],
  },
  Flow: {
    filter: [icons.Funnel, '过滤记录', 'filter rows'],
    route: [icons.Split, '条件分流', 'switch case'],
    limit: [icons.Scissors, '限制行数'],
    sample: [icons.Dices, '数据采样'],
    assert: [icons.ShieldCheck, '数据检验', 'data validator'],
    run: [icons.Workflow, '运行转换或作业', 'transformation job'],
    pipeline: [icons.Workflow, '内嵌转换'],
    call: [icons.Workflow, '执行转换', 'transformation executor'],
    pass: [icons.Play, '开始 / 空操作', 'start dummy'],
    test: [icons.CircleQuestionMark, '检验', 'simple evaluation'],
    succeed: [icons.CircleCheck, '成功', 'success'],
    fail: [icons.OctagonX, '中止', 'abort'],
    wait: [icons.Hourglass, '等待', 'delay'],
    set: [icons.Variable, '设置变量', 'set variables'],
    log: [icons.ScrollText, '写日志', 'write to log'],
    shell: [icons.Terminal, 'Shell 脚本'],
    command: [icons.Terminal, '启动进程', 'execute a process'],
    mail: [icons.Mail, '发送邮件'],
    http: [icons.Globe, 'HTTP 请求', 'rest client'],
  },
  Output: {
    write_table: [icons.Database, '表输出', 'table output'],
    upsert: [icons.DatabaseBackup, '插入 / 更新', 'insert update'],
    write_csv: [icons.FileSpreadsheet, '文本文件输出', 'text file output'],
    write_json: [icons.FileBraces, 'JSON 输出', 'json output'],
    write_excel: [icons.Sheet, 'Excel 输出', 'excel output'],
    write_parquet: [icons.FileBox, 'Parquet 输出'],
    star: [icons.Star, '星型模型'],
    dimension: [icons.Layers, '维度查询 / 更新', 'dimension lookup update'],
    sync: [icons.RefreshCw, '数据同步', 'synchronize after merge'],
    execute: [icons.SquareTerminal, '执行 SQL 脚本', 'execute sql script'],
    print: [icons.Printer, '打印'],
  },
  Files: {
    file_exists: [icons.FileSearch, '检查文件是否存在'],
    wait_for_file: [icons.FileClock, '等待文件'],
    copy_files: [icons.Files, '复制文件'],
    move_files: [icons.FolderInput, '移动文件'],
    delete_files: [icons.Trash2, '删除文件'],
    zip: [icons.FileArchive, '压缩文件'],
    unzip: [icons.FolderArchive, '解压文件'],
  },
};

const GROUP_ICONS: Record<Group, icons.LucideIcon> = {
  Input: icons.FileInput,
  Transform: icons.Shuffle,
  Combine: icons.Merge,
  Flow: icons.Route,
  Output: icons.FileOutput,
  Files: icons.Folder,
};

export const UNLISTED = 99;

interface Look {
  group: Group;
  Icon: icons.LucideIcon;
  /** Its place in the group; the best known come first. */
  rank: number;
  chinese?: string;
  aliases?: string;
}

function guessGroup(kind: Kind | undefined): Group {
  if (kind?.family === 'input') return 'Input';
  if (kind?.family === 'output') return 'Output';
  if (/file|folder/.test(kind?.name ?? '')) return 'Files';
  if (kind?.options.some((option) => option.kind === 'stream')) return 'Combine';
  return kind?.input ? 'Transform' : 'Flow';
}

export function lookOf(kind: Kind | undefined): Look {
  for (const group of GROUPS) {
    const rank = Object.keys(KNOWN[group]).indexOf(kind?.name ?? '');
    const known = Object.values(KNOWN[group])[rank];
    if (known) return { group, rank, Icon: known[0], chinese: known[1], aliases: known[2] };
  }
  const group = guessGroup(kind);
  return { group, rank: UNLISTED, Icon: GROUP_ICONS[group] };
}

export function portLabel(type: string, port: string | null): string {
  if (type === 'filter' && port !== 'errors') return port === null ? t('true') : t('false');
  return port === 'errors' || port === 'success' || port === 'failure' || port === 'always'
    ? t(port)
    : (port ?? '');
}
