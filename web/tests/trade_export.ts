// From an empty canvas to a scheduled export: each trade, labelled by the kind of account that received it.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { type Designer, scenario } from './support';

const database = new URL(process.env.MYSQL_URL ?? '');

async function makeConnection(designer: Designer): Promise<void> {
  await designer.click('link', 'Connections');
  await designer.click('button', 'New connection');
  const fields = {
    Name: 'bank',
    Host: database.hostname,
    Port: database.port,
    Database: database.pathname.slice(1),
    User: database.username,
    Password: 'wrong',
  };
  for (const [label, value] of Object.entries(fields))
    await designer.dialog.getByLabel(label, { exact: true }).fill(value);
  await designer.click('button', 'Test');
  await designer.see(/Access denied/);
  await designer.dialog.getByLabel('Password').fill(database.password);
  await designer.click('button', 'Test');
  await designer.see('The connection works.');
  await designer.submit('Save');
  await designer.click('button', 'account');
  await designer.seeRows([
    ['101', '1'],
    ['102', '0'],
    ['103', '1'],
  ]);
}

async function drawPipeline(designer: Designer): Promise<void> {
  const { page } = designer;
  await designer.click('link', 'Project');
  await designer.click('button', 'New pipeline');
  await designer.dialog.getByLabel('File name').fill('trades');
  await designer.submit('Create');

  await designer
    .button('read_table')
    .dragTo(page.locator('.react-flow__pane'), { targetPosition: { x: 80, y: 150 } });
  await designer.rename('trades');
  await designer.option('connection').getByRole('combobox').fill('bank');
  await designer.option('query').getByRole('textbox').fill('select * from trade order by amount');

  await designer.add('database lookup', 'receiver');
  await designer.option('connection').getByRole('combobox').fill('bank');
  await designer.option('table').getByLabel('table').fill('account');
  await designer.addRow('key', { column: 'account_id', value: 'account_id2' });
  await designer.addRow('columns', { name: 'customer_type' });

  await designer.add('过滤记录', 'is company');
  await designer.see('Fill in “condition”.');
  await designer.option('condition').getByRole('textbox').fill('customer_typo = 1');
  await designer
    .step('is company')
    .getByText(/customer_typo/)
    .and(page.locator('.faulty small'))
    .waitFor();
  await designer.option('condition').getByRole('textbox').fill('customer_type = 1');

  await designer.add('add constants', 'company');
  await designer.addRow('columns', { name: 'value', expr: "'对公客户发生的交易'" });
  await designer.add('select values', 'wanted');
  await designer.button('Get fields', designer.option('columns')).click();
  await designer.click('button', 'Remove customer_type');
  await designer.add('text file output', 'export');
  await designer.option('path').getByLabel('path').fill('trades.txt');
  await designer.option('delimiter').getByLabel('delimiter').fill(';');
  await designer.click('button', 'Fit to view');

  await designer
    .button('compute')
    .dragTo(page.locator('.react-flow__pane'), { targetPosition: { x: 520, y: 430 } });
  await designer.rename('person');
  await designer.see('Connect a step to its input.');
  await designer.addRow('columns', { name: 'value', expr: "'对私客户发生的交易'" });
  await designer.connect('is company', 'else', 'person');
  await designer.connect('person', '', 'wanted');
}

await scenario(async (designer) => {
  const { page } = designer;
  const answers: Promise<string>[] = [];
  page.on(
    'response',
    (response) => response.url().includes('/api/') && answers.push(response.text().catch(() => '')),
  );
  await makeConnection(designer);
  await drawPipeline(designer);

  await designer.step('person').click();
  await designer.seeRows([['101', '102', '200.00', '0', '对私客户发生的交易']]);
  await page.locator('.rows thead').getByText('account_id2').click();
  await designer.see('read by trades');

  await designer.run();
  await designer.see('3 written');
  await page.locator('.hop-label').filter({ hasText: 'true2 rows' }).waitFor();
  assert.doesNotMatch(readFileSync('trades.yml', 'utf8'), /mysql:/);

  await designer.click('button', 'Schedule');
  await designer.click('tab', 'Interval');
  await designer.dialog.getByLabel('Unit').selectOption('seconds');
  await designer.dialog.getByLabel('Every').fill('3'); // out of step with the page's refreshes
  await designer.submit('Save');
  await designer.see('Every 3 s');
  await designer.see('Succeeded');
  await designer.click('button', 'Pause');
  await designer.see('Paused');

  await designer.click('link', 'History');
  await page.getByRole('figure', { name: 'Rows written' }).waitFor();
  await page
    .getByRole('row', { name: /trades.yml Succeeded .* Schedule/ })
    .first()
    .getByRole('link')
    .click();
  await designer.see('3 written');
  assert(!(await Promise.all(answers)).some((text) => text.includes(database.password)));
});
