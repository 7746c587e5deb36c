// Modal dialogs. The browser keeps the focus inside, and returns it afterwards.
import { h, mount } from './dom.js';
import { reasonOf } from './format.js';
import { banner, button, iconButton, spacer, submitting } from './widgets.js';

/** @import { Child } from './dom.js' */
/**
 * @typedef {object} Dialog
 * @property {string} title
 * @property {() => Child} body
 * @property {{label: string, danger?: boolean, run: () => Promise<unknown>}} [submit]
 *     The dialog stays open if `run` gives false, or throws: it then shows why.
 * @property {() => Child} [buttons] Further ones.
 * @property {'wide' | 'drawer' | 'login'} [look] The login cannot be dismissed.
 */

/**
 * @param {Dialog} dialog
 * @returns {Promise<boolean>} Once it has closed: whether it was submitted.
 */
export function openDialog({ title, body, submit, buttons, look }) {
    const element = document.body.appendChild(document.createElement('dialog'));
    const dismissible = look !== 'login';
    let busy = false;
    let failure = '';

    async function run() {
        if (!submit) return;
        busy = true;
        failure = '';
        try {
            if ((await submit.run()) !== false) element.close('submitted');
        } catch (error) {
            if (!element.open) throw error;
            failure = reasonOf(error);
        }
        busy = false;
    }

    const close = () => element.close();
    element.className = look ?? '';
    element.ariaLabel = title;
    element.oncancel = event => dismissible || event.preventDefault();
    mount(element, () =>
        h(
            'form',
            { onsubmit: submitting(run), 'aria-busy': String(busy) },
            h('header', h('h2.grow', title), dismissible && iconButton('close', 'Close', close)),
            h('div.dialog-body', body()),
            failure && banner('error', failure),
            (submit || buttons) &&
                h(
                    'footer',
                    buttons?.(),
                    dismissible && spacer(),
                    submit && [
                        // Enter must not destroy anything by habit.
                        dismissible &&
                            h(
                                'button',
                                { type: 'button', autofocus: submit.danger, onclick: close },
                                'Cancel',
                            ),
                        h('button', { 'data-look': submit.danger ? 'destroy' : 'primary' }, submit.label),
                    ],
                    !submit && button({ label: 'Done', run: close }),
                ),
        ),
    );
    element.showModal();
    /** @type {HTMLElement | null} */
    const first = element.querySelector('[autofocus]') ?? element.querySelector('[data-look=primary]');
    first?.focus();

    return new Promise(resolve =>
        element.addEventListener('close', () => {
            element.remove();
            resolve(element.returnValue === 'submitted');
        }),
    );
}

export function closeDialogs() {
    for (const dialog of document.querySelectorAll('dialog')) {
        if (dialog.className !== 'login') dialog.close();
    }
}
