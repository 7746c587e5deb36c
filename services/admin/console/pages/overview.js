// What is wrong, then the totals and their charts.
import { param, setParams } from '../app/address.js';
import { definePage } from '../app/live.js';
import { ApiError } from '../app/server.js';
import { chart } from '../ui/chart.js';
import { h } from '../ui/dom.js';
import { bytes, count, duration, plural, rate } from '../ui/format.js';
import { banner, card, heading, link, segments, tiles } from '../ui/widgets.js';
import { problemList } from './problems.js';
import { deadLetters } from './queue-actions.js';
import { queueTable } from './queues.js';

/** @import { Server } from '../app/server.js' */

const hourMillis = 3_600_000;

/**
 * @param {Partial<Schema['Totals']>} totals A site may leave any out.
 * @param {Partial<Schema['Disk']>} disk
 * @param {Server} [server] Without it, nothing is linked.
 */
export function totalTiles(totals, { free, total }, server) {
    const { queues = 0, depth = 0, oldestAge = 0, deadLetters: dead = 0, links = 0, linksDown = 0 } = totals;
    return tiles([
        {
            label: 'Messages waiting',
            value: count(depth),
            note: `${bytes(totals.bytes ?? 0)} in ${plural(queues, 'queue')}`,
            href: server?.href(['queues'], { only: 'waiting', sort: 'depth', order: 'desc' }),
        },
        {
            label: 'Oldest message',
            value: oldestAge ? duration(oldestAge) : '–',
            note: 'without dead letters',
            href: server?.href(['queues'], { only: 'waiting', sort: 'oldestAge', order: 'desc' }),
        },
        {
            label: 'Incoming',
            value: `${rate(totals.addedRate ?? 0)}/s`,
            note: `${rate(totals.completedRate ?? 0)}/s outgoing`,
        },
        {
            label: 'Dead letters',
            value: count(dead),
            note: dead ? 'to replay or delete' : 'none',
            tone: dead > 0 && 'error',
            href: server?.href(['queues', deadLetters]),
        },
        {
            label: 'Links down',
            value: count(linksDown),
            note: `of ${plural(links, 'link')}`,
            tone: linksDown > 0 && 'error',
            href: server?.href(['links']),
        },
        {
            label: 'Disk free',
            value: free === undefined ? '–' : bytes(free),
            note: total !== undefined && `of ${bytes(total)}`,
        },
    ]);
}

/** A standby knows nothing of the queues, nor does a server without its database. @param {unknown} error */
function noneWithoutStore(error) {
    if (error instanceof ApiError && ['standby', 'database-away'].includes(error.code)) return undefined;
    throw error;
}

/** @param {Server} server */
export function overviewPage(server) {
    const charts = [
        chart(
            'Messages a second',
            [
                { label: 'In', of: point => point.addedRate, colour: 'var(--accent)' },
                { label: 'Out', of: point => point.completedRate, colour: 'var(--ok)' },
            ],
            rate,
        ),
        chart(
            'Depth',
            [
                { label: 'Waiting', of: point => point.depth, colour: 'var(--accent)' },
                { label: 'Dead letters', of: point => point.deadLetters, colour: 'var(--error)' },
            ],
            count,
        ),
    ];

    /** @param {{points: Schema['Point'][]} | undefined} last */
    async function load(last) {
        const known = last?.points ?? [];
        const [series, deepest] = await Promise.all([
            server.call('get', 'series', { after: known.at(-1)?.time }),
            server
                .call('get', 'queues', { only: 'waiting', sort: 'depth', order: 'desc', limit: 5 })
                .catch(noneWithoutStore),
        ]);
        const points = [...known, ...series.points].slice(-Math.ceil(hourMillis / series.interval));
        return { points, deepest: deepest?.queues };
    }

    return definePage({
        title: 'Overview',
        load,
        view({ points, deepest }) {
            if (!server.overview) return null;
            const { server: id, version, startTime, problems, problemCount, totals, disk } = server.overview;
            const about = `${id} · Waybill ${version} · up for ${duration(server.now - Date.parse(startTime))}`;
            if (!deepest) {
                return [
                    heading('Overview', about),
                    banner('warning', [
                        h('strong', 'This server is not active. '),
                        'Only the active server of a hub shows its queues and links.',
                    ]),
                    problemCount > 0 && problemList(problems, problemCount, server),
                ];
            }
            const minutes = ['15', '60'].includes(param('minutes')) ? param('minutes') : '5';
            const end = points.length ? Date.parse(points[points.length - 1].time) : server.now;
            // A server that has just started has few points, which get the whole width.
            const span = Math.min(Number(minutes) * 60_000, Math.max(60_000, end - Date.parse(startTime)));
            return [
                heading(
                    'Overview',
                    about,
                    segments(
                        'Time span',
                        [
                            ['5', '5 min'],
                            ['15', '15 min'],
                            ['60', '1 hour'],
                        ],
                        minutes,
                        value => setParams({ minutes: value }),
                    ),
                ),
                problemList(problems, problemCount, server),
                totalTiles(totals, disk, server),
                h(
                    'div.columns',
                    charts.map(draw => draw(points, end - span, end)),
                ),
                deepest.length > 0 &&
                    card(
                        'Largest backlogs',
                        queueTable(server, deepest),
                        link(server.href(['queues']), 'All queues'),
                    ),
            ];
        },
    });
}
