import assert from 'node:assert/strict';
import { test } from 'node:test';
import { openConsole } from './support/browser.js';
import { arg, call, create, echoQueue, queue, remoteInterface, route } from './support/config.js';
import { eventually, freePort, startServer } from './support/server.js';

test('a queue with a consumer is added, and is in the XML after a restart', async t => {
    const server = await startServer(t);
    const ui = await openConsole(t, server, 'queues', { refusals: /ERR_|401/ });
    await ui.press('Add queue');
    await ui.fill('Context', 'Billing');
    await ui.fill('Queue', ' Invoices ');
    await ui.press('Add consumer', ui.dialog);
    await ui.dialog.getByLabel('Class').selectOption('waybill.Echo');
    assert.match(await ui.apply(), /^\+.*waybill\.Echo/m);
    await ui.row('Invoices').waitFor();

    await server.stop();
    await server.start();
    assert.match(
        server.read('message.xml'),
        /ConsumerQueue"[^]*>Billing:Invoices<[^]*addConsumer[^]*waybill\.Echo/,
    );
    await ui.logIn('ann');
    await ui.choose('Billing:Invoices', 'Send a message…');
    await ui.fill('Body', 'Invoice 4711');
    await ui.confirm('Send');
    await eventually(() => server.log, /Invoice 4711/);
});

test('a consumer that takes the place of another of its class is written anew', async t => {
    const echo = create('waybill.Echo', '<!-- the old one -->');
    const orders = create('ConsumerQueue', arg('Orders'), call('addConsumer', echo, 'onMessage'));
    const server = await startServer(t, { messages: [call('addConsumerQueue', orders)] });
    const ui = await openConsole(t, server, 'queues');
    await ui.choose('Orders', 'Edit…');
    await ui.press('Remove consumer 1', ui.dialog);
    await ui.press('Add consumer', ui.dialog);
    await ui.dialog.getByLabel('Class').selectOption('waybill.Echo');
    await ui.apply();
    assert.match(server.read('message.xml'), /waybill\.Echo/);
    assert.doesNotMatch(server.read('message.xml'), /the old one/);
});

test('routes and limits are edited, a taken name is refused, and the queue is removed', async t => {
    const server = await startServer(t, { messages: [queue('Inbox')] });
    const port = await freePort();
    const ui = await openConsole(t, server, 'queues', { refusals: /409|404/ });
    await ui.press('Add queue');
    await ui.fill('Queue', 'Inbox');
    await ui.press('Review…', ui.dialog);
    await ui.see('Inbox', ui.dialog.getByRole('alert'));
    await ui.confirm('Cancel');

    await ui.choose('Inbox', 'Edit…');
    await ui.press('Add route', ui.dialog);
    await ui.fill('Host', '127.0.0.1');
    await ui.fill('Port', port);
    await ui.dialog.getByText('Limits').click();
    await ui.fill('Most messages', 7);
    await ui.apply();
    await ui.see(`127.0.0.1:${port}`, ui.row('Inbox'));
    assert.equal((await server.queue('Inbox')).maxDepth, 7);

    await ui.choose('Inbox', 'Edit…');
    await ui.press('Remove route 1', ui.dialog);
    await ui.apply();
    const { routes, maxDepth } = await server.queue('Inbox');
    assert.deepEqual({ routes, maxDepth }, { routes: [], maxDepth: 7 });

    await server.put('Inbox', 'a');
    await ui.choose('Inbox', 'Remove…');
    await ui.see('It holds 1 message.', ui.dialog);
    await ui.confirm('Remove the queue');
    await ui.see('Not configured', ui.row('Inbox'));
    assert.doesNotMatch(server.read('message.xml'), /Inbox/);
});

test('the list tells consumers from routes, and a queue whose consumer is removed forwards', async t => {
    const port = await freePort();
    const hq = await startServer(t, { messages: [remoteInterface(port), queue('Orders:In')] });
    const shop = await startServer(t, {
        id: 'SHOP',
        messages: [echoQueue('Orders', 'In'), route('Orders', 'In', port)],
    });
    await shop.api('POST', 'queues/Orders:In/pause?what=delivery');
    for (const name of ['a', 'b']) await shop.put('Orders:In', name);
    const ui = await openConsole(t, shop, 'queues');
    const cells = async () => (await ui.row('Orders').locator('td').allTextContents()).slice(0, 5);
    await eventually(cells, ['Orders', 'InDelivery paused', '1', `127.0.0.1:${port}`, '2']);

    await ui.choose('Orders:In', 'Edit…');
    await ui.press('Remove consumer 1', ui.dialog);
    assert.match(await ui.apply(), /^-.*waybill\.Echo/m);
    await ui.choose('Orders:In', 'Resume');
    await eventually(() => hq.names('Orders:In'), ['a', 'b']);
});

test('a route gets another protocol and port from the list of links, and is removed there', async t => {
    const [first, second] = [await freePort(), await freePort()];
    const server = await startServer(t, { messages: [route('Orders', 'In', first)] });
    const ui = await openConsole(t, server, 'links');
    await ui.choose(`127.0.0.1:${first}`, 'Edit…');
    await ui.dialog.getByLabel('Protocol').selectOption('https');
    await ui.fill('Port', second);
    await ui.apply();
    assert.match(server.read('message.xml'), new RegExp(`>${second}<[^]*"protocol">https<`));

    await ui.choose(`127.0.0.1:${second}`, 'Remove…');
    await ui.confirm('Remove the link');
    await ui.see('No links yet');
    assert.doesNotMatch(server.read('message.xml'), /addRoute/);
});

test('a queue is paused, resumed, and purged only after a question', async t => {
    const server = await startServer(t, { messages: [queue('Inbox')] });
    for (const name of ['a', 'b', 'c']) await server.put('Inbox', name);
    const ui = await openConsole(t, server, 'queues');
    await ui.choose('Inbox', 'Pause puts');
    await ui.see('Puts paused', ui.row('Inbox'));
    await ui.row('Inbox').click({ button: 'right', position: { x: 20, y: 10 } });
    await ui.page.getByRole('menuitem', { name: 'Resume' }).click();
    await eventually(async () => (await server.queue('Inbox')).putsPaused, false);

    await ui.choose('Inbox', 'Purge…');
    await ui.see('3 messages', ui.dialog);
    await ui.page.keyboard.press('Enter');
    await ui.closed();
    assert.equal(await server.depth('Inbox'), 3);
    await ui.choose('Inbox', 'Purge…');
    await ui.confirm('Purge');
    await ui.see('Deleted 3 messages.');
    assert.equal(await server.depth('Inbox'), 0);
});

test('10,000 queues are paged, filtered and sorted', async t => {
    const names = Array.from({ length: 10_000 }, (_, index) => `Q${String(index).padStart(4, '0')}`);
    const server = await startServer(t, { messages: names.map(name => queue(name)) });
    await server.put('Q7777', 'a');
    const ui = await openConsole(t, server, 'queues');
    await ui.see('1–100 of 10,001');
    await ui.press('Next page');
    await eventually(ui.rowNames, names.slice(99, 199));
    await ui.fill('Filter queues', 'q777', ui.main);
    await eventually(ui.rowNames, names.slice(7770, 7780));
    await ui.press('Waiting');
    await eventually(async () => (await ui.rowNames())[0], 'Q7777');

    await ui.page.reload();
    await ui.see('1–10 of 10');
    assert.equal((await ui.rowNames())[0], 'Q7777');
});
