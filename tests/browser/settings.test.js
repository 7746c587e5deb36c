import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { test } from 'node:test';
import { openConsole } from './support/browser.js';
import { configure, queue, service, set } from './support/config.js';
import { eventually, freePort, startServer } from './support/server.js';

const editorOf = (ui, file) => ui.main.getByRole('textbox', { name: file });

async function replaceIn(editor, from, to) {
    await editor.fill((await editor.inputValue()).replace(from, to));
}

test('the general settings land in the file, and take effect', async t => {
    const server = await startServer(t, { messages: [queue('Inbox')] });
    const port = await freePort();
    const ui = await openConsole(t, server, 'settings');
    await ui.fill('Threads', 3, ui.main);
    await ui.fill('Default wait time, ms', 600_000, ui.main);
    await ui.fill('Queue interval, ms', 75, ui.main);
    await ui.main.getByLabel('Verbose').check();
    await ui.main.getByLabel('Accept messages from other servers').check();
    await ui.fill('Port', port, ui.main);
    await ui.apply(ui.main);

    for (const statement of [
        set('threads', 3),
        set('defaultWaitTime', 600_000),
        set('queueInterval', 75),
        set('verbose', true),
    ]) {
        assert.ok(server.read('message.xml').includes(statement), statement);
    }
    assert.ok((await fetch(`http://127.0.0.1:${port}/`)).status >= 400);
    await server.put('Inbox', 'logged.txt');
    await eventually(() => server.log, /logged\.txt/);
    await ui.go('audit');
    await ui.row('settings').getByRole('button').click();
    await ui.see('queueInterval', ui.dialog);
});

test('a mistake shows at its line, the diff comes before the change, and a rollback undoes it', async t => {
    const original = `\ufeff${configure('MessageService', [queue('Inbox'), set('queueInterval', 50)]).replaceAll('\n', '\r\n')}`;
    const server = await startServer(t, { files: { 'message.xml': original } });
    const ui = await openConsole(t, server, 'settings/files/message.xml', { refusals: /422/ });
    const editor = editorOf(ui, 'message.xml');
    await replaceIn(editor, 'queueInterval', 'queueIntervall');
    await ui.press('Review…');
    await ui.see(/message\.xml:4:\d+ .*queueIntervall/, ui.main.getByRole('alert'));
    assert.equal(await ui.main.locator('.mistake').getAttribute('data-line'), '4');
    assert.equal(
        await editor.evaluate(area => area.value.slice(0, area.selectionStart).split('\n').length),
        4,
    );

    await ui.go('queues');
    await ui.go('settings/files/message.xml');
    await replaceIn(editor, 'queueIntervall">50', 'queueInterval">60');
    assert.match(await ui.review(ui.main), /^-.*>50<.*\s+\+.*>60<.*\s*$/);
    assert.equal(server.read('message.xml'), original);
    await ui.confirm('Apply');
    assert.equal(server.read('message.xml'), original.replace('50', '60'));
    assert.equal((await server.api('GET', 'definitions/settings')).queueInterval, 60);

    await eventually(() => editor.inputValue(), />60</);
    await ui.press('History');
    await ui.press('Roll back…', ui.dialog);
    await ui.confirm('Apply');
    await eventually(() => editor.inputValue(), />50</);
    assert.equal(server.read('message.xml'), original);
});

test('an AGMQ table is edited, and a change on disk is neither overwritten nor hidden', async t => {
    const port = await freePort();
    const server = await startServer(t, {
        factory: [service('AgmqService', set('routingTable', 'routing.csv'))],
        files: {
            'routing.csv': `SourceIP;GatewayIP;GatewayPort;GatewayIP2;Type\n*;127.0.0.1;${port};web;AGMQ:A\n`,
        },
    });
    const ui = await openConsole(t, server, 'settings/files/routing.csv', { refusals: /409/ });
    const editor = editorOf(ui, 'routing.csv');
    await replaceIn(editor, 'AGMQ:A', 'AGMQ:A|B');
    await ui.apply(ui.main);
    assert.equal(
        (await fetch(`http://127.0.0.1:${port}/B/a.txt`, { method: 'POST', body: 'a' })).status,
        201,
    );

    await eventually(() => editor.inputValue(), /A\|B/);
    await replaceIn(editor, 'A|B', 'A|B|Mine');
    server.write('routing.csv', server.read('routing.csv').replace('A|B', 'A|B|Theirs'));
    await ui.press('Review…');
    await ui.see('Someone has changed this file');
    await ui.press('Discard');
    await ui.confirm('Discard');
    await eventually(() => editor.inputValue(), /Theirs/);
    await ui.press('Apply them');
    await ui.see('The files are applied.');
    assert.equal(await server.depth('Theirs'), 0);
});

test('read-only files are announced, give a patch that applies, and do not hinder a purge', async t => {
    const server = await startServer(t, { messages: [queue('Inbox')] });
    await server.put('Inbox', 'a');
    fs.chmodSync(server.path('message.xml'), 0o444);
    const ui = await openConsole(t, server);
    for (const address of ['settings', 'settings/files/message.xml', 'queues']) {
        await ui.go(address);
        if (address === 'queues') await ui.press('Add queue');
        await ui.see('The configuration is read-only.');
    }
    await ui.fill('Queue', 'Outbox');
    await ui.review();
    const patch = await ui.download(ui.dialog.getByRole('button', { name: 'Download the patch' }));
    await ui.press('Done', ui.dialog);
    await ui.confirm('Cancel');
    await ui.choose('Inbox', 'Purge…');
    await ui.confirm('Purge');
    assert.equal(await server.depth('Inbox'), 0);

    assert.doesNotMatch(server.read('message.xml'), /Outbox/);
    fs.chmodSync(server.path('message.xml'), 0o644);
    execFileSync('patch', ['-p1', '--directory', server.folder, '--input', patch]);
    await server.api('POST', 'reload');
    await ui.row('Outbox').waitFor();
});

test('MQSC runs, and asks before it deletes', async t => {
    const server = await startServer(t);
    const ui = await openConsole(t, server, 'settings/mqsc');
    await ui.fill('Commands', 'DEFINE QLOCAL(NEW)\nDISPLAY QLOCAL(NEW) CURDEPTH', ui.main);
    await ui.page.keyboard.press('Control+Enter');
    await ui.see('CURDEPTH(0)');
    await ui.fill('Commands', 'delete qlocal(NEW)', ui.main);
    await ui.press('Run');
    await ui.see('1 destructive command', ui.dialog);
    assert.match(server.read('message.xml'), /NEW/);
    await ui.confirm('Run');
    assert.doesNotMatch(server.read('message.xml'), /NEW/);
});

test('a script that is submitted twice while it runs is sent once', async t => {
    const ui = await openConsole(t, await startServer(t), 'settings/mqsc');
    const held = [];
    await ui.page.route('**/api/v1/mqsc', route => held.push(route));
    await ui.fill('Commands', 'DEFINE QLOCAL(ONCE)', ui.main);
    await ui.main.getByRole('button', { name: 'Run' }).dblclick();
    await ui.page.keyboard.press('Control+Enter');
    await eventually(() => held.length > 0, true);
    await held[0].continue();
    await ui.see('Queue created');
    assert.equal(held.length, 1);
});

test('the overview leads to the files that have changed', async t => {
    const server = await startServer(t);
    server.write('message.xml', configure('MessageService', [queue('Later')]));
    const ui = await openConsole(t, server);
    await ui.main.getByRole('link', { name: 'Open the files' }).click();
    await ui.press('Apply them');
    await ui.see('The files are applied.');
    assert.equal(await server.depth('Later'), 0);
});
