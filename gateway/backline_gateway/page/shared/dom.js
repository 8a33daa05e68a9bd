// Names and messages come from users, so they reach a page only as textContent.

/**
 * The element that must be there.
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} kind
 * @param {ParentNode} root
 * @returns {T}
 */
export const find = (selector, kind, root = document) => {
    const found = root.querySelector(selector)
    if (!(found instanceof kind)) {throw new Error(`The page has no ${selector}.`)}
    return found
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
export const element = (tag, properties = {}, ...children) => {
    const made = Object.assign(document.createElement(tag), properties)
    made.append(...children)
    return /** @type {HTMLElementTagNameMap[Tag]} */ (made)
}

/** @param {string} id */
export const fromTemplate = id =>
    /** @type {HTMLElement} */ (find(`#${id}`, HTMLTemplateElement).content.children[0].cloneNode(true))

/**
 * Sets the text of the element of each class. An unchanged text is left, with its selection.
 * @param {ParentNode} root
 * @param {Record<string, string>} texts
 */
export const fill = (root, texts) => {
    for (const [name, text] of Object.entries(texts)) {
        const place = find(`.${name}`, HTMLElement, root)
        if (place.textContent !== text) {place.textContent = text}
    }
}

/**
 * Keeps the rows that are there, so that a refresh disturbs no tap, focus or drawing.
 * @template Item
 * @param {HTMLElement} list
 * @param {string} template
 * @param {Item[]} items
 * @param {(item: Item) => string} keyOf
 * @param {(row: HTMLElement, item: Item) => void} update
 */
export const showRows = (list, template, items, keyOf, update) => {
    const wanted = new Set(items.map(keyOf))
    /** @type {Map<string, HTMLElement>} */
    const kept = new Map()
    for (const row of /** @type {HTMLElement[]} */ ([...list.children])) {
        const key = row.dataset.key ?? ""
        if (wanted.has(key)) {kept.set(key, row)} else {row.remove()}
    }
    items.forEach((item, at) => {
        const row = kept.get(keyOf(item)) ?? fromTemplate(template)
        row.dataset.key = keyOf(item)
        if (list.children[at] !== row) {list.insertBefore(row, list.children[at] ?? null)}
        update(row, item)
    })
}
