// Running MQSC commands.
import { definePage } from '../app/live.js';
import { jsonOf } from '../app/server.js';
import { openDialog } from '../ui/dialog.js';
import { h } from '../ui/dom.js';
import { field, textArea } from '../ui/form.js';
import { plural } from '../ui/format.js';
import { badge, banner, card, muted, submitting } from '../ui/widgets.js';
import { settingsHeading } from './settings.js';

const mostShown = 200;

/** @param {import('../app/server.js').Server} server */
export function mqscPage(server) {
    const script = { commands: '' };
    /** @type {Schema['MqscResult'][]} */
    let results = [];
    /** @type {string[]} */
    let warnings = [];

    async function run() {
        const response = await server.fetch('post', 'mqsc', {}, { body: script.commands });
        ({ results, warnings } = await jsonOf(response));
    }

    function runOrAsk() {
        const destructive = script.commands
            .split(/[\n;]/)
            .filter(command => /^\s*(DEL|CLEAR)/i.test(command));
        return destructive.length
            ? openDialog({
                  title: `Run ${plural(destructive.length, 'destructive command')}?`,
                  body: () => h('pre.output', destructive.join('\n')),
                  submit: { label: 'Run', danger: true, run },
              })
            : run();
    }

    return definePage({
        title: 'MQSC',
        load: async () => true,
        view: () => [
            settingsHeading(server, 'MQSC'),
            h(
                'form.stack',
                { onsubmit: submitting(runOrAsk) },
                field(
                    'Commands',
                    textArea(script, 'commands', {
                        rows: 7,
                        required: true,
                        placeholder: 'DISPLAY QLOCAL(*) CURDEPTH',
                    }),
                ),
                h(
                    'div.buttons',
                    h('button', { 'data-look': 'primary' }, 'Run'),
                    muted('Changes apply at once, without a diff.'),
                ),
            ),
            warnings.map(warning => banner('warning', warning)),
            results.length > mostShown &&
                muted(`Of ${plural(results.length, 'result')}, those that failed come first.`),
            (results.length > mostShown ? results.toSorted((a, b) => Number(a.ok) - Number(b.ok)) : results)
                .slice(0, mostShown)
                .map(({ line, command, ok, ignored, text }) =>
                    card(
                        [muted(`Line ${line} `), h('code', command)],
                        h('pre.output', text.join('\n')),
                        ignored ? badge('Ignored') : ok ? badge('Done', 'ok') : badge('Failed', 'error'),
                    ),
                ),
        ],
    });
}
