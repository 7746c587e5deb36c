// The frame around every page: navigation, who is logged in, and whether the figures are live.
import { h } from '../ui/dom.js';
import { clock, compact, reasonOf } from '../ui/format.js';
import { icon } from '../ui/icons.js';
import { badge, banner, button, empty, iconButton, link, muted, spacer } from '../ui/widgets.js';
import { showKeys } from './keys.js';
import { refresh } from './live.js';
import { logOut } from './login.js';
import { sectionsOf } from './routes.js';
import { current } from './screen.js';
import { hasStatus, home } from './server.js';
import { switchTheme } from './theme.js';

export const shell = () =>
    h(
        'div.shell',
        home.session && sidebar(home.session),
        h('main', { tabindex: -1 }, siteBar(), h('div.page', { key: current.visit }, content())),
    );

/** @param {Schema['Session']} session */
function sidebar(session) {
    const { server, path } = current;
    const sections = sectionsOf(server);
    const active = sections.findLast(section => section.path.every((part, index) => part === path[index]));
    const mayChange = /** @type {const} */ (['put', 'delete', 'operate', 'configure', 'edit-tables']).some(
        each => server.can(each),
    );
    return h(
        'aside.sidebar',
        h('a.brand', { href: home.href([]) }, h('img', { src: 'logo.svg', alt: '' }), 'Waybill'),
        h(
            'div.server',
            h('i.dot', { 'data-tone': isCutOff() ? undefined : server.overview?.health }),
            h(
                'div.grow',
                h('strong', server.site ?? session.server),
                muted(isCutOff() ? 'No connection' : healthText()),
            ),
        ),
        h(
            'nav',
            { 'aria-label': 'Sections' },
            sections.map(section =>
                h(
                    'a',
                    {
                        key: section.label,
                        href: server.href(section.path),
                        'aria-current': section === active && 'page',
                    },
                    icon(section.icon),
                    h('span.grow', section.label),
                    section.alarms ? badge(compact(section.alarms), 'error') : null,
                ),
            ),
        ),
        spacer(),
        h(
            'footer',
            h('div.grow', h('strong', session.user), server.session && !mayChange && muted('Read-only')),
            iconButton('keys', 'Keyboard shortcuts', showKeys),
            iconButton('theme', 'Light or dark', switchTheme),
            session.canLogOut && iconButton('leave', 'Log out', logOut),
        ),
    );
}

const isRefused = () => hasStatus(current.failure, 403) || hasStatus(current.failure, 404);
const isStale = () => current.failure !== undefined && !isRefused();
/** A search that the server finds fault with, such as for half an id, has reached it. */
const isCutOff = () => isStale() && !hasStatus(current.failure, 400);

const healthText = () =>
    current.server.overview &&
    { ok: 'Healthy', warning: 'Needs attention', error: 'In trouble' }[current.server.overview.health];

const siteBar = () =>
    current.server !== home &&
    h(
        'div.site-bar',
        link(home.href(['sites']), [icon('back'), 'All sites']),
        h(
            'span',
            'You are on the site ',
            h('strong', current.server.site),
            `, through ${home.session?.server ?? 'the centre'}.`,
        ),
    );

/** A site's answers can be anything, and the way back must outlast them. */
function pageView() {
    try {
        return current.page.view(current.data);
    } catch (error) {
        console.error(error);
        return empty('error', 'The server’s answer cannot be shown', reasonOf(error));
    }
}

function content() {
    const { data, failure, loadTime } = current;
    const retry = button({ label: 'Try now', run: () => refresh() });
    if (data !== undefined) {
        return [
            isStale() &&
                banner(
                    'error',
                    `${reasonOf(failure)} This page shows the state of ${clock(loadTime)}.`,
                    retry,
                ),
            pageView(),
        ];
    }
    if (!failure) return h('div.loading', { role: 'status' }, 'Loading…');
    return isRefused()
        ? empty('notice', hasStatus(failure, 403) ? 'You may not see this' : 'Not found', reasonOf(failure))
        : empty('error', 'This page cannot be loaded', reasonOf(failure), retry);
}
