// Seeded property tests of the console's own modules, inside the page.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { openConsole } from './support/browser.js';
import { startServer } from './support/server.js';

let seed = 1;
const below = bound => (seed = (seed * 48271) % 0x7fffffff) % bound;
const listOf = (length, make) => Array.from({ length }, make);

test('any change of a list gives the new order, and keeps the focus on a row that stays', async t => {
    const { page } = await openConsole(t, await startServer(t));
    const lists = listOf(300, () => [...new Set(listOf(below(12), () => `k${below(10)}`))]);
    const results = await page.evaluate(async lists => {
        const { h, mount } = await import('./ui/dom.js');
        const root = document.body.appendChild(document.createElement('div'));
        return lists.map((keys, step) => {
            const focused = root.children[step % root.children.length];
            focused?.focus();
            mount(root, () => keys.map(key => h('button', { key }, key)));
            const lostFocus = keys.includes(focused?.textContent) && document.activeElement !== focused;
            return { keys: [...root.children].map(child => child.textContent), lostFocus };
        });
    }, lists);
    assert.deepEqual(
        results,
        lists.map(keys => ({ keys, lostFocus: false })),
    );
});

test('an edit leaves the line ends of all other lines as they were', async t => {
    const { page } = await openConsole(t, await startServer(t));
    const cases = listOf(300, () => {
        const lines = listOf(2 + below(8), (_, index) => `line ${index}${['\n', '\r\n', '\r'][below(3)]}`);
        const usual = lines[0].slice('line 0'.length);
        const wanted = lines.toSpliced(
            below(lines.length),
            below(3),
            ...listOf(below(3), () => `new${usual}`),
        );
        return { original: lines.join(''), wanted: wanted.join('') };
    });
    const results = await page.evaluate(async cases => {
        const { normalized, withLineEndsOf } = await import('./ui/editor.js');
        return cases.map(({ original, wanted }) => withLineEndsOf(normalized(wanted), original));
    }, cases);
    assert.deepEqual(
        results,
        cases.map(({ wanted }) => wanted),
    );
});

test('an object in place of a text gives no element its attributes', async t => {
    const server = await startServer(t);
    const overview = await server.api('GET', 'overview');
    const ui = await openConsole(t, server);
    const entry = { time: overview.time, who: 'ann', action: 'put', subject: 'Q', outcome: 'done' };
    await ui.page.route('**/api/v1/audit?*', route =>
        route.fulfill({ json: { entries: [{ ...entry, detail: { id: 'planted' } }] } }),
    );
    await ui.go('audit');
    await ui.row('Put').waitFor();
    assert.equal(await ui.page.locator('#planted').count(), 0);
});
