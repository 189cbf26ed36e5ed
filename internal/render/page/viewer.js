// The dialog that shows one test or case in full. It has its own address, and Back closes it.

// find gives the item for an id, and describe its {badge, title, content}.
function itemViewer(noun, find, describe) {
  const dialog = el("dialog", {
    "aria-labelledby": "item-name",
    click: (event) => event.target === dialog && leave(),
    cancel(event) {
      event.preventDefault();
      leave();
    },
  });
  document.querySelector("dialog")?.remove();
  document.body.append(dialog);

  // The dialog stays until the address has changed, so a second Esc must not go back again.
  let leaving = false;
  function leave() {
    if (leaving || !address.get(noun)) return;
    leaving = true;
    address.back();
  }

  const absent = (id) => ({
    title: `This report has no such ${noun}`,
    content: callout("WARN", `The link asks for a ${noun} with this id:`, [el("code", {}, id)]),
  });

  async function follow(id) {
    leaving = false;
    if (!id) return dialog.close();
    // A link from outside has no view beneath it for Back to return to.
    if (!history.state?.inDialog) {
      const linked = location.hash;
      history.replaceState(null, "", `#${address.with({ [noun]: "" })}`);
      history.pushState({ inDialog: true }, "", linked);
    }
    const item = find(id);
    const { badge, title, content } = item ? await describe(item) : absent(id);
    if (address.get(noun) !== id || !dialog.isConnected) return;
    const close = el("button", { type: "button", click: leave }, "Close");
    const header = el("header", {}, badge, el("h2", { id: "item-name", class: "name" }, title), close);
    fill(dialog, el("article", {}, header, content));
    if (!dialog.open) dialog.showModal();
    close.focus();
  }

  function open(id) {
    if (address.get(noun)) address.replace({ [noun]: id });
    else address.push(address.with({ [noun]: id }), { inDialog: true });
  }

  // The first view is complete by then, and describe may use it.
  queueMicrotask(() => address.watch([noun], follow));
  return (id, label) => action(label, () => open(id), { class: "link name" });
}

// findLinked also takes an id that a chat or a mail program has escaped twice, or whose "+" it has not escaped.
function findLinked(items, id, namesOf) {
  const spellings = [id, new URLSearchParams(`id=${id.replaceAll("&", "%26")}`).get("id")];
  const isSpelt = (name) => spellings.includes(name) || spellings.includes(name.replaceAll("+", " "));
  return items.find((item) => namesOf(item)[0] === id) ?? items.find((item) => namesOf(item).some(isSpelt));
}

function part(title, content) {
  return content && [el("h3", {}, title), content];
}

function command(text) {
  const code = el("code", {}, text);
  const copy = el(
    "button",
    {
      type: "button",
      async click() {
        // The selection is left for where there is no clipboard, as over plain HTTP.
        getSelection().selectAllChildren(code);
        if (!navigator.clipboard) return;
        await navigator.clipboard.writeText(code.textContent);
        fill(copy, "Copied");
      },
    },
    "Copy",
  );
  return el("div", { class: "command" }, code, copy);
}
