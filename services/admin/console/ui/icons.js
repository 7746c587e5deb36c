import { h } from './dom.js';

const ring = 'M8 1.8a6.2 6.2 0 1 0 0 12.4A6.2 6.2 0 0 0 8 1.8z';

const outlines = {
    overview: 'M1.5 8.5h3l2-5.5 3 10 2-4.5h3',
    queues: 'M2.5 2.5h11v3h-11zM2.5 9h11M2.5 12.5h11',
    dead: 'M2 3.5h12v9H2zM6.2 6.2l3.6 3.6M9.8 6.2 6.2 9.8',
    links: 'M2 5h11M10.5 2.5 13 5l-2.5 2.5M14 11H3M5.5 8.5 3 11l2.5 2.5',
    trace: 'M2 11h3v3H2zM11 2h3v3h-3zM5 12.5h4.5a2.25 2.25 0 0 0 0-4.5h-3a2.25 2.25 0 0 1 0-4.5H11',
    sites: `${ring}M2 8h12M8 1.8c-3.4 3.4-3.4 9 0 12.4 3.4-3.4 3.4-9 0-12.4`,
    settings: 'M2 4.5h7M12 4.5h2M9 2.8h3v3.4H9zM2 11.5h2M7 11.5h7M4 9.8h3v3.4H4z',
    audit: 'M3.5 1.8h9v12.4h-9zM6 5h4M6 8h4M6 11h2',
    ok: `${ring}M5.3 8.2l1.9 1.9 3.6-4`,
    error: `${ring}M8 4.8v3.7M8 11v.1`,
    warning: 'M8 2 1.5 13.5h13zM8 6.5v3M8 11.5v.1',
    notice: `${ring}M8 7.5v3.7M8 5v.1`,
    search: 'M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zM10.5 10.5 14 14',
    add: 'M8 3v10M3 8h10',
    close: 'M4 4l8 8M12 4l-8 8',
    more: 'M3 8h.6M7.7 8h.6M12.4 8h.6',
    back: 'M10 3.5 5.5 8l4.5 4.5',
    next: 'M6 3.5 10.5 8 6 12.5',
    theme: `${ring}M8 1.8v12.4M8 5l4.3-1.3M8 8l6-1.7M8 11l6-1.7`,
    keys: 'M1.5 4h13v8h-13zM5 9.5h6M4.5 6.7h.1M8 6.7h.1M11.5 6.7h.1',
    leave: 'M6.5 2.5h-4v11h4M6.5 8H14M11 5l3 3-3 3',
};

/** @typedef {keyof typeof outlines} IconName */

/** @param {IconName} name */
export const icon = name =>
    h('svg.icon', { viewBox: '0 0 16 16', 'aria-hidden': 'true' }, h('path', { d: outlines[name] }));
