// The menu, and the view that the address names.

const views = () => ({
  label: [say("Label", "标注"), labelView],
  rules: [say("Rules", "规则"), rulesView],
  try: [say("Try a text", "试一试"), trialView],
  phrases: [say("Phrases", "短语"), phrasesView],
  fit: [say("Fit", "训练"), fitView],
});

showPage(() => {
  const [menu, main, badge] = [
    h("nav", { "aria-label": say("Views", "功能") }),
    h("main"),
    h("i.badge", { hidden: true }),
  ];
  const names = [project.files.rules, project.files.texts].map((file) => file.split(/[\\/]/).at(-1));
  let shown;
  listen(main, "fit", ({ detail: { run, candidate } }) => {
    const isRunning = run?.status === "running";
    badge.hidden = !isRunning && !candidate && run?.status !== "failed";
    badge.className = `badge ${isRunning ? "new loading" : candidate ? "good" : "bad"}`;
  });
  followAddress(main, () => {
    const view = Object.hasOwn(views(), address.get("view")) ? address.get("view") : "label";
    if (view === shown) return;
    const link = ([name, [words]]) => {
      const node = addressLink("a", { view: name }, words, name === "fit" && badge);
      node.id = `view-${name}`;
      node.setAttribute("aria-current", name === view && "page");
      return node;
    };
    const [title, draw] = views()[(shown = view)];
    document.title = `${title} · ${names[0]}`;
    fill(menu, Object.entries(views()).map(link));
    fill(main, draw());
  });
  refreshFit();
  const brand = h("div.brand", h("h1", say("Rule workbench", "规则工作台")), note(names.join(" · ")));
  return [h("header.bar", brand, menu, languageButton()), main];
});
