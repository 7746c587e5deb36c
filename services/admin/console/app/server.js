// A server's management API: that of this one, or that of a site, through this one.
import { hashOf } from './address.js';

/** @import { Action } from '../ui/widgets.js' */

const patienceMillis = 20_000;

export class ApiError extends Error {
    /** @param {number} status 0 if nothing answered. @param {Schema['Error']} body */
    constructor(status, { error, message, errors = [] }) {
        super(message);
        this.status = status;
        this.code = error;
        this.errors = errors;
    }
}

/** @param {unknown} error @param {number} status */
export const hasStatus = (error, status) => error instanceof ApiError && error.status === status;

/** The prototype of a server's objects, by which h() tells them from attributes. A site can send anything. */
const received = {};

/** @param {Response} response */
export const jsonOf = async response =>
    JSON.parse(await response.text(), (_, value) =>
        value && typeof value === 'object' && !Array.isArray(value)
            ? Object.setPrototypeOf(value, received)
            : value,
    );

export class Server {
    /** @type {Schema['Session'] | undefined} */
    session;
    /** @type {Schema['Overview'] | undefined} */
    overview;

    /** @param {string} [site] */
    constructor(site) {
        this.site = site;
        this.prefix = site === undefined ? [] : ['sites', site];
    }

    /** The server's own time at the last update, so that a wrong clock in the browser falsifies no age. */
    get now() {
        return this.overview ? Date.parse(this.overview.time) : Date.now();
    }

    /** @param {Permission[]} permissions */
    can(...permissions) {
        return permissions.every(permission => this.session?.permissions.includes(permission));
    }

    /** @param {(Action | false | undefined)[]} actions @returns {Action[]} Those that the user may take. */
    allowed(actions) {
        return actions.flatMap(action => (action && this.can(...(action.needs ?? [])) ? [action] : []));
    }

    /** The address of one of its pages. @param {string[]} path @param {Record<string, string>} [query] */
    href(path, query) {
        return hashOf([...this.prefix, ...path], query);
    }

    /**
     * @param {Resource} resource
     * @param {unknown} params They fill the path, and the rest makes the query. Empty ones are left out.
     */
    url(resource, params) {
        /** @type {string} */
        let path = resource;
        const query = [];
        for (const [name, given] of Object.entries(params ?? {})) {
            const values = [given]
                .flat()
                .filter(value => value || value === 0)
                .map(encodeURIComponent);
            if (path.includes(`{${name}}`)) path = path.replace(`{${name}}`, () => values[0] ?? '');
            else query.push(...values.map(value => `${name}=${value}`));
        }
        path = ['api', 'v1', ...this.prefix.map(encodeURIComponent), path].join('/');
        // A browser would resolve dots, and so reach another resource.
        if (/\/\.{0,2}(\/|$)/.test(path))
            throw new Error('A name that is empty, “.” or “..” cannot be used here.');
        return `${path}${query.length ? '?' : ''}${query.join('&')}`;
    }

    /**
     * Throws an ApiError for anything but success.
     * @template {Method} M @template {Resource} R
     * @param {M} method @param {R} resource @param {Params<M, R>} [params]
     * @param {{body?: BodyInit, headers?: Record<string, string>}} [request]
     */
    async fetch(method, resource, params, { body, headers } = {}) {
        const reads = method === 'get';
        const response = await fetch(this.url(resource, params), {
            method: method.toUpperCase(),
            body,
            headers: { 'X-Waybill': '1', ...headers },
            // A change may take long, and giving up would not stop it.
            signal: reads ? AbortSignal.timeout(patienceMillis) : null,
        }).catch(() => {
            const message = `The server does not answer.${reads ? '' : ' The action may or may not have taken effect.'}`;
            throw new ApiError(0, { error: 'unreachable', message });
        });
        if (response.ok) return response;
        // A proxy's refusal is not JSON.
        throw new ApiError(
            response.status,
            await jsonOf(response).catch(() => ({
                error: 'unreachable',
                message: `The server answered ${response.status} ${response.statusText}.`,
            })),
        );
    }

    /**
     * @template {Method} M @template {Resource} R
     * @param {M} method @param {R} resource @param {Params<M, R>} [params] @param {Payload<M, R>} [payload]
     * @returns {Promise<Reply<M, R>>}
     */
    async call(method, resource, params, payload) {
        const response = await this.fetch(
            method,
            resource,
            params,
            payload && { body: JSON.stringify(payload), headers: { 'Content-Type': 'application/json' } },
        );
        return response.status === 204 ? /** @type {Reply<M, R>} */ (undefined) : jsonOf(response);
    }
}

/** The server that the browser talks to. */
export const home = new Server();
