// Adding, editing and removing a queue, with its consumers and routes.
import { openDialog } from '../ui/dialog.js';
import { h } from '../ui/dom.js';
import {
    addressFields,
    changes,
    field,
    fieldRow,
    newAddress,
    numberInput,
    select,
    textInput,
    wordInput,
} from '../ui/form.js';
import { plural } from '../ui/format.js';
import { button, iconButton, muted } from '../ui/widgets.js';
import { readOnlyNotice, review } from './review.js';

/** @import { Server } from '../app/server.js' */
/** @import { Child } from '../ui/dom.js' */
/** @typedef {Schema['QueueDefinition'] & Required<Pick<Schema['QueueDefinition'], 'consumers' | 'routes'>>} Draft */

const limits = /** @type {const} */ ([
    ['maxDepth', 'Most messages'],
    ['maxBytes', 'Most bytes'],
    ['maxMessageSize', 'Largest message, bytes'],
    ['concurrency', 'Deliveries at once'],
    ['maxAttempts', 'Attempts for each'],
]);

/**
 * A list that the user can add to and remove from.
 * @template Item
 * @param {string} noun @param {string} hint @param {Item[]} items @param {(item: Item) => Child} view
 * @param {Record<string, (() => Item) | false>} adders By the label of their button.
 */
const listEditor = (noun, hint, items, view, adders) =>
    h(
        'fieldset',
        h('legend', `${noun}s `, muted(hint)),
        items.map((item, index) =>
            h(
                'div.item',
                h('div.grow', view(item)),
                iconButton('close', `Remove ${noun.toLowerCase()} ${index + 1}`, () =>
                    items.splice(index, 1),
                ),
            ),
        ),
        h(
            'div.buttons',
            Object.entries(adders).map(
                ([label, fresh]) => fresh && button({ label, icon: 'add', run: () => items.push(fresh()) }),
            ),
        ),
    );

/** @param {Schema['ConsumerClass']} type @returns {Schema['ConsumerDefinition']} */
const consumerOf = type => ({ class: type.class, method: type.methods[0]?.name, settings: {}, new: true });

/** @param {Schema['ConsumerDefinition']} consumer @param {Schema['ConsumerClass'][]} classes */
function consumerFields(consumer, classes) {
    const { settings } = consumer;
    if (!settings)
        return h('div', h('code', `${consumer.class}.${consumer.method}`), ' ', muted('keeps its settings'));
    const type = classes.find(each => each.class === consumer.class) ?? classes[0];
    return [
        fieldRow(
            field(
                'Class',
                select(
                    consumer,
                    'class',
                    classes.map(each => each.class),
                    {
                        oninput: (/** @type {{target: HTMLSelectElement}} */ event) =>
                            Object.assign(consumer, consumerOf(classes[event.target.selectedIndex])),
                    },
                ),
            ),
            field(
                'Method',
                select(
                    consumer,
                    'method',
                    type.methods.map(method => method.name),
                ),
            ),
        ),
        h(
            'small',
            type.description,
            type.localOnly.length > 0 &&
                ` Only an edit of the files on the server itself can set ${type.localOnly.join(', ')}.`,
        ),
        h(
            'div.field-grid',
            type.settings
                .filter(({ name }) => !type.localOnly.includes(name))
                .map(({ name, description }) => field(name, textInput(settings, name), description)),
        ),
    ];
}

/** Empty settings keep their defaults, and an emptied limit is no limit. @param {Draft} before @param {Draft} draft */
function changesOf(before, draft) {
    const wanted = structuredClone(draft);
    for (const consumer of wanted.consumers) {
        consumer.settings &&= Object.fromEntries(
            Object.entries(consumer.settings).filter(([, value]) => value),
        );
    }
    for (const [name] of limits) {
        if (before[name] !== undefined) wanted[name] ??= name === 'concurrency' ? 1 : 0;
    }
    return changes(before, wanted);
}

/** @param {Server} server @param {Schema['QueueDefinition']} definition Without a name for a new queue. */
async function openForm(server, definition) {
    const [all, { links }, running] = await Promise.all([
        server.call('get', 'definitions/consumer-classes'),
        server.call('get', 'definitions/links'),
        server.call('get', 'links'),
    ]);
    const linkNames = [
        ...links.filter(link => !link.routes),
        ...running.links.filter(link => link.branch),
    ].map(({ name = '' }) => name);
    // Those that work without the settings that reach the host come first.
    const classes = all.classes
        .filter(type => !type.reachesHost)
        .sort((a, b) => a.localOnly.length - b.localOnly.length);
    const before = { consumers: [], routes: [], ...definition };
    const draft = structuredClone(before);
    const parts = { context: '', queue: '' };
    const create = definition.name === undefined;

    function run() {
        const queue = definition.name ?? [parts.context, parts.queue].filter(Boolean).join(':');
        return review({
            title: `${create ? 'Add' : 'Change'} the queue ${queue}`,
            done: `${queue} is ${create ? 'added' : 'changed'}.`,
            edit: preview =>
                server.call(
                    'put',
                    'definitions/queues/{queue}',
                    { queue, create, preview },
                    changesOf(before, draft),
                ),
        });
    }

    return openDialog({
        title: create ? 'Add a queue' : `Edit ${definition.name}`,
        submit: { label: 'Review…', run },
        body: () => [
            readOnlyNotice(definition.readOnly),
            create &&
                fieldRow(
                    field(
                        'Context',
                        wordInput(parts, 'context', { placeholder: 'Optional', autofocus: true }),
                    ),
                    field('Queue', wordInput(parts, 'queue', { required: true })),
                ),
            field(
                'Description',
                textInput(draft, 'description', { placeholder: 'Optional', autofocus: !create }),
            ),
            listEditor(
                'Consumer',
                'process the messages here',
                draft.consumers,
                consumer => consumerFields(consumer, classes),
                { 'Add consumer': classes.length > 0 && (() => consumerOf(classes[0])) },
            ),
            listEditor(
                'Route',
                'are tried in this order while the queue has no consumer',
                draft.routes,
                route =>
                    route.link
                        ? field('Link', select(route, 'link', linkNames))
                        : h('div.address', addressFields(route)),
                {
                    'Add route': newAddress,
                    'Add route over a link': linkNames.length > 0 && (() => ({ link: linkNames[0] })),
                },
            ),
            h(
                'details',
                h('summary', 'Limits'),
                h(
                    'div.field-grid',
                    limits.map(([name, label]) =>
                        field(label, numberInput(draft, name, { placeholder: 'Default' })),
                    ),
                ),
            ),
        ],
    });
}

/** @param {Server} server */
export async function addQueue(server) {
    const { readOnly } = await server.call('get', 'definitions/settings');
    return openForm(server, { readOnly });
}

/** @param {Server} server @param {string} queue */
export const editQueue = async (server, queue) =>
    openForm(server, { ...(await server.call('get', 'definitions/queues/{queue}', { queue })), name: queue });

/** @param {Server} server @param {string} queue */
export async function removeQueue(server, queue) {
    const { depth } = await server.call('get', 'queues/{queue}', { queue });
    const removed = await review({
        title: `Remove ${queue}?`,
        destroys: 'Remove the queue',
        done: `${queue} is removed.`,
        warning:
            depth > 0 &&
            `It holds ${plural(depth, 'message')}. They stay on disk until the queue is added again or purged.`,
        edit: preview =>
            server.call('delete', 'definitions/queues/{queue}', { queue, preview, force: depth > 0 }),
    });
    if (removed && location.hash.split('?')[0] === server.href(['queues', queue]))
        location.hash = server.href(['queues']);
}
