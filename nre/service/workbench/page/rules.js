// The rule file as a list, beside the editor of one rule.

const RULES_A_PAGE = 12;

const fullPattern = ({ pattern, exclusion }) => (exclusion ? `${pattern}@@${exclusion}` : pattern);

function rulesView() {
  const [messages, list, editor] = [h("div.rows"), h("div.rows", loading()), h("div.rows")];
  const hint = say("Search the rules", "搜索规则");
  const search = h("input.grow", { id: "find-rule", type: "search", placeholder: hint, "aria-label": hint });
  const add = addressLink("a.button", { edit: "new" }, say("+ New rule", "+ 新规则"));
  const side = h("section.panel", { id: "rule-list" }, h("div.controls", search, add), list);
  const node = h("div.split.side-first", side, h("div.rows", messages, editor));
  const act = actions(messages);
  let book, opened;
  let page = 0;

  const selected = () => book.rules.find((rule) => String(rule.line) === address.get("edit"));

  function drawList() {
    const query = search.value.trim().toLowerCase();
    const words = (rule) => `${ruleName(rule)} ${rule.label} ${fullPattern(rule)}`.toLowerCase();
    const found = book.rules.filter((rule) => words(rule).includes(query));
    page = Math.min(page, Math.max(Math.ceil(found.length / RULES_A_PAGE) - 1, 0));
    const turn = (to) => {
      page = to;
      drawList();
    };
    const item = (rule) => {
      const flag =
        rule.problem &&
        tag(
          ...{
            error: ["bad", say("error", "错误")],
            warning: ["doubt", say("check", "请检查")],
            disabled: ["kept", say("disabled", "已停用")],
          }[rule.problem],
        );
      const head = h("span.controls", labelChip(rule.label), flag, h("span.note.end", ruleName(rule)));
      const link = addressLink(
        "a.item",
        { edit: rule.line },
        head,
        h("code", fullPattern(rule).slice(0, 200)),
      );
      link.id = `rule-${rule.line}`;
      link.setAttribute("aria-current", rule === selected());
      return h("li", link);
    };
    const shown = found.slice(page * RULES_A_PAGE, (page + 1) * RULES_A_PAGE);
    fill(list, h("ol", shown.map(item)), pager("rules", page, RULES_A_PAGE, found.length, turn));
  }

  function open({ focus = false } = {}) {
    opened = address.get("edit");
    if (selected() && !search.value) page = Math.floor(book.rules.indexOf(selected()) / RULES_A_PAGE);
    drawList();
    fill(editor, ruleEditor(book, selected(), { act, onSaved }));
    if (focus) document.getElementById(selected() ? "pattern" : "rule-label").focus();
  }

  function onSaved(answer) {
    book = answer;
    opened = String(answer.line ?? "new");
    address.go({ edit: opened }, { replace: true });
    open();
    return notice("good", { role: "status" }, savedIn(project.files.rules));
  }

  search.oninput = () => book && drawList();
  followAddress(node, () => {
    if (!book || opened === address.get("edit") || address.get("view") !== "rules") return;
    fill(messages);
    open({ focus: true });
  });
  act(async () => {
    book = await ask("rules/list");
    book.labels.forEach(hueOf);
    open();
  });
  return node;
}
