// The report as a page of its own.

const report = JSON.parse(document.getElementById("data").textContent);

showPage(() => {
  const subject = report.names ? report.names.join(" → ") : say("Regex against model", "正则与模型对比");
  document.title = `${subject}: ${report.title}`;
  return [
    h("header.controls", h("p.kicker.grow", `${subject} · ${report.title}`), languageButton()),
    h("main.rows", drawReport(report)),
    h(
      "footer.note",
      `Neural Rule Engine ${report.version}. `,
      say(
        "This file holds every text in full, and loads nothing from the network.",
        "本文件包含全部文本原文，不从网络加载任何内容。",
      ),
    ),
  ];
});
