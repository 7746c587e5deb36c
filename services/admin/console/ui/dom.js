// Views describe elements with h(), and redraw() changes only what differs. So focus, selection, scroll and
// typing outlast an update. A string only ever becomes a text node or an attribute's value.

/** @typedef {Tag | string | number | boolean | null | undefined | readonly unknown[]} Child */
/** @typedef {Record<string, unknown>} Props Attributes, `on...` handlers, `style` as an object, and a `key`. */

class Tag {
    /** @param {string} selector @param {Props} props @param {Child[]} children */
    constructor(selector, props, children) {
        this.selector = selector;
        this.props = props;
        this.children = children;
    }
}

const svgTags = new Set(['svg', 'g', 'path']);
const liveProperties = new Set(['value', 'checked', 'indeterminate']);

/** @type {WeakMap<Node, {key: string, props: Props}>} */
const drawn = new WeakMap();
/** @type {Map<Element, () => Child>} */
const roots = new Map();
/** @type {WeakSet<Element>} Buttons and forms whose action has not ended. */
const busy = new WeakSet();
let scheduled = false;

/**
 * @param {string} selector A tag with classes, such as `td.number`.
 * @param {Props | Child} [first]
 * @param {Child[]} rest
 */
export function h(selector, first, ...rest) {
    // What a server sends has another prototype, so it never becomes attributes.
    return first && Object.getPrototypeOf(first) === Object.prototype
        ? new Tag(selector, /** @type {Props} */ (first), rest)
        : new Tag(selector, {}, [/** @type {Child} */ (first), ...rest]);
}

/**
 * Keeps an element filled with a view for as long as it is in the document.
 * @param {Element} element @param {() => Child} view
 */
export function mount(element, view) {
    roots.set(element, view);
    drawChildren(element, [view()]);
}

export function redraw() {
    if (scheduled) return;
    scheduled = true;
    queueMicrotask(() => {
        scheduled = false;
        for (const [element, view] of roots) {
            if (element.isConnected) drawChildren(element, [view()]);
            else roots.delete(element);
        }
    });
}

/**
 * Runs what the user asked for, and redraws at its start and at its end.
 * @param {() => unknown} work
 */
export async function act(work) {
    try {
        const result = work();
        redraw();
        if (result instanceof Promise) await result.finally(redraw);
    } catch (error) {
        dispatchEvent(new CustomEvent('failure', { detail: error }));
    }
}

/**
 * Names each child by its key, or else by its place. An absent child keeps its place, so its siblings stay.
 * @param {readonly unknown[]} children @param {string} prefix @param {Map<string, Tag | string>} named
 */
function nameChildren(children, prefix, named) {
    children.forEach((child, index) => {
        const place = `${prefix}/${index}`;
        if (Array.isArray(child)) {
            nameChildren(child, place, named);
        } else if (child instanceof Tag) {
            const key = `${child.props.key === undefined ? place : `${prefix}=${child.props.key}`} ${child.selector}`;
            named.set(named.has(key) ? place + key : key, child);
        } else if (child === 0 || (child && child !== true)) {
            named.set(place, String(child));
        }
    });
    return named;
}

/** @param {Element} parent @param {Child[]} children */
function drawChildren(parent, children) {
    const wanted = nameChildren(children, '', new Map());
    const kept = new Map();
    for (const node of [...parent.childNodes]) {
        const key = drawn.get(node)?.key;
        if (key !== undefined && wanted.has(key)) kept.set(key, node);
        else node.remove();
    }
    let cursor = parent.firstChild;
    for (const [key, child] of wanted) {
        const node = kept.get(key) ?? create(child);
        // Moving a node would take its focus, so the others move around it.
        if (node === cursor || (node.isConnected && node.contains(document.activeElement)))
            cursor = node.nextSibling;
        else parent.insertBefore(node, cursor);
        if (child instanceof Tag) drawElement(node, child);
        else if (node.data !== child) node.data = child;
        drawn.set(node, { key, props: child instanceof Tag ? child.props : {} });
    }
}

/** @param {Tag | string} child */
function create(child) {
    if (typeof child === 'string') return document.createTextNode(child);
    const [name, ...classes] = child.selector.split('.');
    const element = svgTags.has(name)
        ? document.createElementNS('http://www.w3.org/2000/svg', name)
        : document.createElement(name);
    element.classList.add(...classes);
    return element;
}

/**
 * A second click or submit does nothing while the first is at work.
 * @param {Element} element @param {Event} event @param {Function} handler
 */
function handle(element, event, handler) {
    if (event.type !== 'click' && event.type !== 'submit') return handler(event);
    if (busy.has(element)) return event.preventDefault();
    const result = handler(event);
    if (!(result instanceof Promise)) return result;
    busy.add(element);
    return result.finally(() => busy.delete(element));
}

/** @param {HTMLElement} element @param {Tag} tag */
function drawElement(element, { props, children }) {
    // First, since a select's value must be among its options.
    drawChildren(element, children);
    const before = drawn.get(element)?.props ?? {};
    for (const name of Object.keys({ ...before, ...props })) {
        const value = props[name];
        if (name === 'key' || value === before[name]) continue;
        if (name.startsWith('on')) {
            /** @param {Event} event */
            const handler = event => void act(() => handle(element, event, /** @type {Function} */ (value)));
            Reflect.set(element, name, value ? handler : null);
        } else if (name === 'style') {
            Object.assign(element.style, value);
        } else if (liveProperties.has(name)) {
            if (Reflect.get(element, name) !== value) Reflect.set(element, name, value ?? '');
        } else if (value === undefined || value === false) {
            element.removeAttribute(name);
        } else {
            element.setAttribute(name, value === true ? '' : String(value));
        }
    }
}
