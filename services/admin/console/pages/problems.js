import { h } from '../ui/dom.js';
import { capitalized, count, plural } from '../ui/format.js';
import { icon } from '../ui/icons.js';
import { badge, banner, card, link } from '../ui/widgets.js';
import { deadLetters } from './queue-actions.js';

/** @import { Server } from '../app/server.js' */

const shownAtFirst = 6;

/** Where to do something about it. @param {Server} server @param {Schema['Problem']} problem */
function remedy(server, { kind, queue, link: linkName }) {
    if (kind === 'dead-letters') return link(server.href(['queues', deadLetters]), 'Dead letters');
    if (linkName) return link(server.href(['links'], { filter: linkName }), 'Show the link');
    if (queue) return link(server.href(['queues', queue]), 'Open the queue');
    return kind === 'files-changed' && link(server.href(['settings', 'files']), 'Open the files');
}

/**
 * @param {Schema['Problem'][]} problems The worst first.
 * @param {number} total
 * @param {Server} [server] Without it, nothing is linked.
 */
export function problemList(problems, total, server) {
    if (!total) return banner('ok', [h('strong', 'All is well. '), 'Nothing needs attention.']);

    /** @param {Schema['Problem'][]} some */
    const list = some =>
        h(
            'ul.problems',
            some.map(problem =>
                h(
                    'li',
                    { 'data-tone': problem.severity },
                    icon(
                        problem.severity === 'error' || problem.severity === 'warning'
                            ? problem.severity
                            : 'notice',
                    ),
                    h('span.unseen', `${problem.severity}: `),
                    h('span.grow', capitalized(problem.message)),
                    server && remedy(server, problem),
                ),
            ),
        );

    return card(
        ['Needs attention ', badge(count(total))],
        [
            list(problems.slice(0, shownAtFirst)),
            total > shownAtFirst &&
                h(
                    'details',
                    h('summary', plural(total - shownAtFirst, 'more problem')),
                    list(problems.slice(shownAtFirst)),
                    total > problems.length && h('p.muted', `These are the worst ${problems.length}.`),
                ),
        ],
    );
}
