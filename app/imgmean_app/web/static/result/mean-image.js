// This module shows the mean image, with controls for how it is drawn.

import { h, patch } from "../core/dom.js";
import { channelName, decimal, shapeText } from "../core/format.js";
import { card, checkbox, empty, note, problem, segments, select } from "../core/parts.js";
import { average, isColor, loadPlanes, paint, range } from "./planes.js";
import { lacksOrder } from "./presets.js";

const ORDERS = [
  ["bgr", "BGR"],
  ["rgb", "RGB"],
];
const CRISP_UP_TO = 200; // A larger image is barely enlarged, so crisp pixels would look uneven.

function viewer({ id, result, schedule }, { planes, white, isPicture }) {
  const [channels, height, width] = result.shape;
  const isUndeclared = result.channel_order === "unknown" && isColor(channels);
  // Deep bands seldom come near their white, so they would look black without a stretch.
  const isDeepBands = result.channel_order === "unknown" && white > 255;
  const about = {
    width,
    height,
    role: "img",
    "aria-label": `Mean image, ${shapeText(result.shape)}`,
  };
  const canvas = h(Math.max(height, width) <= CRISP_UP_TO ? "canvas.crisp" : "canvas", about);
  const [scale, declare] = [h("p.hint"), h("a")];
  const channel = select("channel", [
    ["", isColor(channels) ? "In colour" : "Average of all"],
    ...planes.map((_, index) => [index, channelName(result.channel_order, index)]),
  ]);
  channel.ariaLabel = "Channel";
  const controls = h(
    "form.row",
    { oninput: draw },
    isUndeclared && segments("order", "Show as", ORDERS),
    planes.length > 1 && channel,
    white && checkbox("stretch", "Stretch contrast", isDeepBands),
  );

  function draw() {
    const { order: chosen, stretch } = controls.elements;
    const order = chosen?.value ?? result.channel_order;
    let shown = planes.slice(0, 3);
    if (channel.value) shown = [planes[channel.value]];
    else if (!isColor(channels)) shown = [average(planes)];
    else if (order.startsWith("bgr")) shown.reverse();
    const limits = white && !stretch.checked ? [0, white] : range(shown);
    paint(canvas, shown, limits);
    const [least, greatest] = limits.map((limit) => decimal(limit, 4));
    const words =
      limits[0] < limits[1]
        ? `Black is ${least}, white is ${greatest}.`
        : `Every value is ${least}.`;
    scale.textContent = isPicture ? "Shown in 8 bits, from mean.png." : words;
    declare.href = `#/?${schedule ? `schedule=${schedule}` : `job=${id}`}&channel_order=${order}`;
    declare.textContent = `${schedule ? "Copy its schedule" : "Run again"} as ${order.toUpperCase()}`;
  }

  draw();
  return [
    h("div.stage", canvas),
    controls.elements.length > 0 && controls,
    scale,
    lacksOrder(result) &&
      note(
        "The records do not say their channel order. Switch to see which looks right. ",
        declare,
      ),
  ];
}

export function meanImageCard(job, signal) {
  if (!job.result.shape) {
    const again = h("a.button", { href: `#/?job=${job.id}` }, "Run again with a resize");
    return card(
      "Mean image",
      empty("The images differ in size, so there is no mean image.", again),
      h("p.hint", job.result.no_mean_image.split("\n")[0]),
    );
  }
  const body = h("div.stack", h("div.stage", { "data-key": "loading" }, h("p.muted", "Loading…")));
  loadPlanes(job, signal).then(
    (loaded) => patch(body, viewer(job, loaded)),
    (error) => patch(body, problem(error)),
  );
  return card("Mean image", body);
}
