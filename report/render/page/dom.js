// Makes elements. A string becomes a text node, so nothing from a profile is read as markup.

const $ = id => document.getElementById(id);

function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children.filter(Boolean));
    return made;
}

const span = (className, text) => element("span", {className}, text);
const button = (text, onclick) => element("button", {onclick}, text);

function addShape(parent, tag, attributes, text = "") {
    const shape = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes))
        shape.setAttribute(name, value);
    shape.textContent = text;
    return parent.appendChild(shape);
}

function radioLabel(name, value, onchange, ...children) {
    const radio = element("input", {type: "radio", name, value, onchange, autocomplete: "off"});
    return element("label", {}, radio, ...children);
}

function checkRadio(group, value) {
    for (const radio of group.querySelectorAll("input"))
        radio.checked = radio.value === value;
}

// The contents are made on demand, because each of 64 ranks may have several failures.
function disclosure(text, makeContents) {
    const summary = element("summary", {}, text);
    summary.addEventListener("click", () => summary.after(...makeContents()), {once: true});
    return element("details", {}, summary);
}

function showTip(lines, x, y) {
    const tip = $("tip");
    const {clientWidth, clientHeight} = document.documentElement;
    tip.replaceChildren(...lines.filter(Boolean).map(line => element("div", {}, line)));
    tip.hidden = false;
    const top = y + 16 + tip.offsetHeight < clientHeight ? y + 16 : y - 24 - tip.offsetHeight;
    tip.style.left = `${Math.max(0, Math.min(x + 12, clientWidth - tip.offsetWidth - 8))}px`;
    tip.style.top = `${Math.max(0, top)}px`;
}

function hideTip() {
    $("tip").hidden = true;
}

