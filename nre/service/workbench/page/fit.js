// Starting a fit, watching it, and judging its model.

const POLL_MS = 1000;

// The fit's state is followed from every view, so that the menu can show when it is done.
const refreshFit = latest(async () => {
  clearTimeout(refreshFit.timer);
  const state = await ask("fit/state").catch((error) => ({ error: error.message }));
  dispatchEvent(new CustomEvent("fit", { detail: state }));
  if (state.error || state.run?.status === "running")
    refreshFit.timer = setTimeout(refreshFit, POLL_MS * (state.error ? 3 : 1));
});

function fitView() {
  const [messages, status, difference] = [
    h("div.rows"),
    h("div.rows", loading()),
    h("div.rows", { id: "difference" }),
  ];
  const node = h("div.rows", messages, status, difference);
  const act = actions(messages);
  const choices = memory.get("fit") ?? {};
  const precision = h("input", {
    id: "precision",
    type: "number",
    min: 1,
    max: 99.9,
    step: "any",
    value: choices.precision ? +(100 * choices.precision).toFixed(4) : "",
  });
  const fast = h("input", { id: "fast", type: "checkbox", checked: choices.fast });
  let compared;

  const call = (route, body, done) =>
    act(async () => {
      await ask(route, body).finally(refreshFit);
      return done && notice("good", { role: "status" }, done);
    });

  function startPanel({ run, labelled, pinned }) {
    const submit = () => {
      const chosen = { precision: precision.value ? precision.value / 100 : null, fast: fast.checked };
      memory.set("fit", chosen);
      call("fit/start", chosen);
    };
    const inputs = say(
      `From ${counted(project.texts, "text")}, with ${number(labelled)} labelled and ${number(pinned)} pinned. Nothing is replaced until you keep the new model.`,
      `使用 ${number(project.texts)} 条文本，其中已标注 ${number(labelled)} 条，固定用例 ${number(pinned)} 条。在您决定保留新模型之前，不会替换任何东西。`,
    );
    return panel(
      "start",
      say("Fit a model", "训练模型"),
      note(inputs),
      form(
        "form.rows",
        submit,
        field(
          say("Precision to aim at, in %", "目标精确率（%）"),
          precision,
          say("Leave it empty to match the rules' own.", "留空则与规则自身的精确率持平。"),
        ),
        h(
          "label.controls",
          fast,
          say(
            "A light model, which predicts faster and may find less",
            "轻量模型：预测更快，找到的可能少一些",
          ),
        ),
        h("div.controls", h("button.primary", { id: "fit-action" }, say("Start the fit", "开始训练"))),
      ),
      run?.status === "cancelled" && notice("kept", say("The fit was cancelled.", "训练已取消。")),
      run?.status === "failed" &&
        notice(
          "bad",
          { role: "alert" },
          h("b", say("The fit gave no model.", "训练未能得到模型。")),
          h("p.message", translated(run.lines.join("\n").replace(/^[^]*?^nre: /m, ""))),
        ),
    );
  }

  function runningPanel({ stage, seconds }) {
    const [step, steps, name] = stage ?? [];
    const clock = `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
    return panel(
      "running",
      say("Fitting…", "正在训练…"),
      h("progress", stage ? { max: steps, value: step - 0.5 } : {}),
      h(
        "p.controls",
        h(
          "span.grow",
          { id: "stage" },
          stage ? `${step} / ${steps} · ${translated(name)}` : say("Starting", "正在启动"),
        ),
        h("span.note", clock),
      ),
      note(
        say(
          "You can go on labelling meanwhile. Those labels count in the next fit.",
          "期间可以继续标注，新标注将用于下一次训练。",
        ),
      ),
      h(
        "div.controls",
        h("button", { id: "cancel", onclick: () => call("fit/cancel") }, say("Cancel", "取消")),
      ),
    );
  }

  function candidatePanel(candidate) {
    const settle = (keep, done) => () => call("fit/settle", { id: candidate.id, keep }, done);
    const kept = [
      say("The new model is now the current one. ", "新模型已成为当前模型。"),
      savedIn(project.files.model),
    ];
    return modelPanel(
      "candidate",
      say("The new model", "新模型"),
      candidate,
      h(
        "div.controls",
        h("button.primary", { id: "keep", onclick: settle(true, kept) }, say("Keep it", "保留")),
        h(
          "button",
          { id: "discard", onclick: settle(false, say("The new model was discarded.", "已放弃新模型。")) },
          say("Discard it", "放弃"),
        ),
      ),
    );
  }

  async function compare(candidate) {
    if (compared === candidate?.id) return;
    compared = candidate?.id;
    fill(
      difference,
      candidate && loading(say("Comparing the two on your texts…", "正在您的文本上比较两者…")),
    );
    if (!candidate) return;
    const drawn = await ask("fit/difference").then(drawDifference, (error) => failure(error.message));
    if (compared === candidate.id) fill(difference, drawn);
  }

  listen(node, "fit", ({ detail: state }) => {
    if (state.error) return fill(status, failure(state.error));
    const { run, current, candidate } = state;
    const hadFocus = status.contains(document.activeElement);
    const main =
      run?.status === "running"
        ? runningPanel(run)
        : candidate
          ? candidatePanel(candidate)
          : startPanel(state);
    fill(
      status,
      h("div.pair", main, current && modelPanel("current", say("The current model", "当前模型"), current)),
    );
    if (hadFocus && !status.contains(document.activeElement))
      Object.assign(main, { tabIndex: -1, id: main.id }).focus({ preventScroll: true });
    compare(candidate);
  });
  refreshFit();
  return node;
}

function modelPanel(id, heading, model, ...below) {
  const { estimate, gain, created, texts, labelled, stale, notes } = model;
  const when =
    created && new Date(created).toLocaleString(language(), { dateStyle: "medium", timeStyle: "short" });
  const sizes = say(
    `${counted(texts, "text")}, ${number(labelled)} labelled`,
    `${number(texts)} 条文本，已标注 ${number(labelled)} 条`,
  );
  const measured = estimate
    ? [
        estimateCards(estimate),
        note(
          say(
            `Rules → model, on ${number(estimate.texts)} labels that the fit held out.`,
            `规则 → 模型，按训练时留出的 ${number(estimate.texts)} 条标注测得。`,
          ),
        ),
      ]
    : h(
        "p",
        say(
          `It gives about ${gain.toFixed(1)} times as many labels as the rules. Its precision is not measured: label 100 texts or more, and fit again.`,
          `给出的标签约为规则的 ${gain.toFixed(1)} 倍。精确率尚未测量：请标注至少 100 条文本后重新训练。`,
        ),
      );
  const changed =
    stale && notice("doubt", say("The rules have changed since this fit.", "此次训练之后规则已有改动。"));
  return panel(
    id,
    heading,
    note(present([when, sizes, model.id]).join(" · ")),
    measured,
    notes.map((x) => note(translated(x))),
    changed,
    below,
  );
}

function drawDifference(data) {
  const [some, all] = [data.rows.length, project.texts].map(number);
  const sample =
    data.rows.length < project.texts &&
    note(say(`A sample of ${some} of your ${all} texts.`, `从 ${all} 条文本中抽取了 ${some} 条。`));
  return [
    h("div", h("h2.headline", headline(data)), sample),
    changeCards(data),
    textsPanel(data),
    labelsPanel(data),
  ];
}
