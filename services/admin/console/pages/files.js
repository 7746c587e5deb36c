// Editing the XML files and the tables.
import { definePage, refresh } from '../app/live.js';
import { ApiError } from '../app/server.js';
import { openDialog } from '../ui/dialog.js';
import { h } from '../ui/dom.js';
import { editor, goTo, normalized, withLineEndsOf } from '../ui/editor.js';
import { toast } from '../ui/toast.js';
import { badge, banner, button, spacer, submitting, toolbar } from '../ui/widgets.js';
import { showHistory } from './file-history.js';
import { placeOf, readOnlyNotice, review } from './review.js';
import { rereadMillis, settingsHeading } from './settings.js';

/** @import { Server } from '../app/server.js' */
/** @typedef {{text: string, base: Schema['File'], errors?: Schema['Diagnostic'][]}} Draft */
/** @typedef {{list: Schema['FileList'], file: Schema['File']}} Loaded */

/** @type {Map<string, Draft>} By the page's address. They outlast a visit to another page. */
const drafts = new Map();
addEventListener('beforeunload', event => drafts.size && event.preventDefault());

/** @param {Server} server @param {string} name */
const addressOf = (server, name) => server.href(['settings', 'files', name]);

/** @param {Server} server */
async function reload(server) {
    const { warnings } = await server.call('post', 'reload');
    toast(['The files are applied.', ...warnings].join(' '), warnings.length ? 'warning' : 'ok');
    refresh();
}

/** @param {Server} server @param {Draft} draft */
async function save(server, draft) {
    const { name: file, hash = '', text: original } = draft.base;
    const change = { text: withLineEndsOf(draft.text, original), hash };
    try {
        draft.errors = [];
        const applied = await review({
            title: `Change ${file}`,
            done: `${file} is saved and applied.`,
            edit: preview => server.call('put', 'files/{file}', { file, preview }, change),
        });
        if (applied) drafts.delete(addressOf(server, file));
    } catch (error) {
        // The cause may be a change on disk.
        refresh();
        if (!(error instanceof ApiError && error.errors.length)) throw error;
        draft.errors = error.errors;
        const first = error.errors.find(each => each.file === file);
        if (first) goTo(first.line, first.column);
    }
}

/** @param {Server} server @param {string} name */
const discard = (server, name) =>
    openDialog({
        title: 'Discard your changes?',
        body: () => h('p', `What you typed into ${name} is lost. The file stays as it is.`),
        submit: { label: 'Discard', danger: true, run: async () => drafts.delete(addressOf(server, name)) },
    });

/** @param {Server} server @param {Schema['FileEntry'][]} files @param {string} active */
const fileList = (server, files, active) =>
    h(
        'nav.files',
        { 'aria-label': 'Files' },
        files.map(({ name, changed }) =>
            h(
                'a',
                { key: name, href: addressOf(server, name), 'aria-current': name === active && 'page' },
                h('span.grow', name),
                drafts.has(addressOf(server, name))
                    ? badge('Edited', 'notice')
                    : changed && badge('Not applied', 'warning'),
            ),
        ),
    );

/** @param {Server} server @param {Schema['Diagnostic'][]} errors @param {string} shown */
const errorList = (server, errors, shown) =>
    errors.length > 0 &&
    h(
        'div.mistakes',
        errors.map(error =>
            banner('error', [
                error.file === shown
                    ? h(
                          'button.text',
                          { type: 'button', onclick: () => goTo(error.line, error.column) },
                          placeOf(error),
                      )
                    : error.file && h('a', { href: addressOf(server, error.file) }, placeOf(error)),
                ' ',
                error.message,
            ]),
        ),
    );

/** @param {Server} server @param {string} [name] The main file if none is given. */
export function filesPage(server, name) {
    const edit = editor();

    /** @param {Loaded} loaded */
    function view({ list, file }) {
        const address = addressOf(server, file.name);
        const draft = drafts.get(address);
        const errors = draft?.errors ?? list.errors;
        const editable = file.editable && !file.masked;
        // Only the problems know of files that are not listed, such as certificates.
        const hasDrifted =
            list.files.some(each => each.changed) ||
            server.overview?.problems.some(({ kind }) => kind === 'files-changed');

        /** @param {string} text */
        function change(text) {
            const base = draft?.base ?? file;
            if (text === normalized(base.text)) drafts.delete(address);
            else drafts.set(address, { ...draft, text, base });
        }

        return [
            settingsHeading(server, 'Files'),
            readOnlyNotice(file.readOnly),
            hasDrifted &&
                banner(
                    'warning',
                    'Files have changed on disk, and differ from what runs.',
                    server
                        .allowed([{ label: 'Apply them', needs: ['configure'], run: () => reload(server) }])
                        .map(button),
                ),
            draft &&
                draft.base.hash !== file.hash &&
                banner(
                    'warning',
                    'Someone has changed this file since you began. Copy what you need, and discard the rest.',
                ),
            h(
                'div.workbench',
                fileList(server, list.files, file.name),
                h(
                    'form.card',
                    { onsubmit: submitting(() => draft && save(server, draft)) },
                    toolbar(
                        h('h2', file.name),
                        file.masked && badge('Secrets are masked'),
                        spacer(),
                        button({
                            label: 'History',
                            run: () => showHistory(server, file, editable && !draft),
                        }),
                        editable && [
                            button({
                                label: 'Discard',
                                disabled: !draft,
                                run: () => discard(server, file.name),
                            }),
                            h('button', { 'data-look': 'primary', disabled: !draft }, 'Review…'),
                        ],
                    ),
                    errorList(server, errors, file.name),
                    edit({
                        label: file.name,
                        text: draft?.text ?? normalized(file.text),
                        language: file.kind,
                        errors: errors.filter(error => error.file === file.name),
                        change: editable && change,
                    }),
                ),
            ),
        ];
    }

    return definePage({
        title: name ?? 'Files',
        restMillis: rereadMillis,
        async load() {
            const list = await server.call('get', 'files');
            return {
                list,
                file: await server.call('get', 'files/{file}', { file: name ?? list.files[0].name }),
            };
        },
        view,
    });
}
