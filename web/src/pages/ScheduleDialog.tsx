// Makes or changes a schedule.
import { type ReactNode, useState } from 'react';
import { request } from '../api/client';
import { refresh, useDiagram, useFiles, useInfo } from '../api/queries';
import { isRunnable, type ScheduleSettings } from '../api/types';
import { t } from '../i18n';
import { RunInputFields } from '../runs/RunInputFields';
import { Dialog } from '../ui/Dialog';
import { Checkbox, Field, Select, TextInput } from '../ui/inputs';
import { type FieldsProps, TriggerFields } from './TriggerFields';

export async function saveSchedule(schedule: ScheduleSettings): Promise<void> {
  const given = Object.entries(schedule).filter(
    ([key, value]) => !['id', 'next', 'last'].includes(key) && value !== '' && value !== null,
  );
  const isNew = schedule.id === undefined;
  await request(
    isNew ? 'POST' : 'PUT',
    isNew ? 'schedules' : `schedules/${schedule.id}`,
    Object.fromEntries(given),
  );
  await refresh('schedules');
}

function FailureFields({ form, change }: FieldsProps): ReactNode {
  const numberField = (key: 'retries' | 'retry_seconds', label: string): ReactNode => (
    <Field label={label}>
      <TextInput
        type="number"
        min={0}
        value={form[key] ?? ''}
        onChange={(text) => change({ [key]: text ? Number(text) : undefined })}
      />
    </Field>
  );
  return (
    <details>
      <summary>{t('Failures and missed runs')}</summary>
      <div className="two">
        {numberField('retries', t('Retries'))}
        {numberField('retry_seconds', t('Seconds between tries'))}
        <Field label={t('Mail on failure')}>
          <TextInput type="email" value={form.mail ?? ''} onChange={(mail) => change({ mail })} />
        </Field>
        <Field label={t('Webhook on failure')}>
          <TextInput type="url" value={form.webhook ?? ''} onChange={(webhook) => change({ webhook })} />
        </Field>
      </div>
      <Checkbox
        label={t('Run once for times missed while the server was down')}
        checked={form.missed !== 'skip'}
        onChange={(once) => change({ missed: once ? 'once' : 'skip' })}
      />
      <Checkbox
        label={t('Start even if the last run has not ended')}
        checked={form.overlap ?? false}
        onChange={(overlap) => change({ overlap })}
      />
    </details>
  );
}

interface Props {
  schedule: ScheduleSettings;
  prepare?: () => Promise<void>;
  onSaved?: () => void;
  onClose: () => void;
}

export function ScheduleDialog({ schedule, prepare, onSaved, onClose }: Props): ReactNode {
  const { timezone } = useInfo();
  const isNew = schedule.id === undefined;
  const [form, setForm] = useState<ScheduleSettings>(
    isNew ? { cron: '0 2 * * *', timezone, missed: 'once', ...schedule } : schedule,
  );
  const change = (changes: Partial<ScheduleSettings>): void => setForm({ ...form, ...changes });
  const runnable = useFiles().data?.files.filter(isRunnable) ?? [];
  const diagram = useDiagram(form.path ? { path: form.path } : undefined).data;
  const save = async (): Promise<void> => {
    await prepare?.();
    await saveSchedule(form);
    onSaved?.();
  };
  return (
    <Dialog
      title={isNew ? t('New schedule') : t('Edit {}', schedule.path)}
      submitLabel={t('Save')}
      onSubmit={save}
      onClose={onClose}
    >
      <Field label={t('File')}>
        <Select
          required
          value={form.path}
          choices={runnable.map(({ path }) => [path, path])}
          onChange={(path) => change({ path, params: {}, options: {} })}
        />
      </Field>
      <TriggerFields form={form} change={change} />
      <RunInputFields
        diagram={diagram}
        inputs={{ params: form.params ?? {}, options: form.options ?? {} }}
        onChange={change}
      />
      <FailureFields form={form} change={change} />
    </Dialog>
  );
}
