// Precision against recall, with the regexes' point and the model's.

function curvePanel(data) {
  const points = ["old", "new"]
    .map((side, index) => ({ side, name: sideNames(data)[index], ...data.total[side] }))
    .filter((point) => point.given);
  const floor = points.every(({ right, given }) => right / given > 0.6) ? 0.5 : 0;
  const x = (recall) => 44 + 460 * recall;
  const y = (precision) => 14 + (200 * (1 - precision)) / (1 - floor);
  const shown = data.curve.filter(([, , precision]) => precision >= floor);
  const axes = [0, 0.2, 0.4, 0.6, 0.8, 1].map((step) => {
    const level = floor + (1 - floor) * step;
    return [
      h("path.grid", { d: `M44 ${y(level)}H504` }),
      h("text", { x: 38, y: y(level) + 4, "text-anchor": "end" }, percent(level, 0)),
      h("text", { x: x(step), y: 230, "text-anchor": "middle" }, percent(step, 0)),
    ];
  });
  const probe = ([, recall, precision]) => {
    const [p, r] = [percent(precision), percent(recall)];
    const title = h("title", say(`precision ${p}, recall ${r}`, `精确率 ${p}，召回率 ${r}`));
    return h("circle.probe", { cx: x(recall), cy: y(precision), r: 4 }, title);
  };
  const areNear = Math.abs(data.total.new.right - data.total.old.right) < 0.1 * data.total.new.true;
  const point = ({ side, name, right, given, true: all }) =>
    h(
      `g.point.${side}`,
      { transform: `translate(${x(right / all)} ${y(right / given)})` },
      h("circle", { r: 6 }),
      h("text", { y: side === "new" && areNear ? 36 : 22, "text-anchor": "middle" }, name),
    );
  const heading = say("Precision against recall", "精确率与召回率");
  const drawing = h(
    "svg",
    { viewBox: "0 0 524 250", role: "img", "aria-label": heading },
    axes,
    h("text", { x: 274, y: 246, "text-anchor": "middle" }, say("recall", "召回率")),
    h("polyline", { points: shown.map(([, recall, precision]) => `${x(recall)},${y(precision)}`).join(" ") }),
    shown.map(probe),
    points.map(point),
  );
  const advice = say(
    "The line is the model at other thresholds. A fit's target precision chooses one.",
    "曲线是模型在其他阈值下的表现，阈值由训练时的目标精确率决定。",
  );
  return panel("curve", heading, drawing, note(advice));
}
