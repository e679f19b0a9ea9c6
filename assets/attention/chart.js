// A chart that is drawn as far as the player has come. backend/methods/attention/charts.py makes the data.

const INKS = { hardmax: "#6cc4ff", softmax: "#ffb454", chain: "#4fe0b0", ode: "#f59ad0", theory: "#ffffff" };
const CHART_HEIGHT = 165;
const MOST_DECADES = 8;

const power = (exponent) => `10${String(exponent).replace(/./g, (sign) => "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"["-0123456789".indexOf(sign)])}`;

function roundSteps(top) {
  const unit = 10 ** Math.floor(Math.log10(top / 4));
  const stride = unit * [1, 2, 5, 10].find((times) => top / (unit * times) <= 5);
  return Array.from({ length: Math.floor(top / stride) + 1 }, (_, i) => Number((i * stride).toPrecision(6)));
}

class Chart {
  constructor(canvas, steps, chart) {
    Object.assign(this, { canvas, steps, chart });
    const last = steps.at(-1) || 1;
    // Frames thin out in a long run, and the axis follows them.
    const spread = steps.length <= last ? (step) => Math.log1p(step / 5) : (step) => step;
    this.across = (step) => spread(step) / spread(last);
    const marks = steps.length <= last ? [0, ...Array.from({ length: 6 }, (_, i) => 10 ** (i + 1))] : roundSteps(last);
    this.stepTicks = marks.filter((step) => step <= last && Number.isInteger(step));

    const values = chart.lines.flatMap((line) => line.y).filter((value) => value > 0);
    const top = values.length ? Math.max(...values) : 1;
    if (chart.log) {
      const high = Math.log10(top) + 0.2;
      const low = Math.min(Math.max(Math.log10(Math.min(top, ...values)) - 0.1, high - MOST_DECADES), high - 1.5);
      this.up = (value) => (Math.log10(Math.max(value, 1e-300)) - low) / (high - low);
      this.ticks = [];
      for (let p = Math.floor(high); p >= low; p -= Math.ceil((high - low) / 4.5)) this.ticks.push([10 ** p, Math.abs(p) < 4 ? String(Number(`1e${p}`)) : power(p)]);
    } else {
      this.up = (value) => value / (1.08 * top);
      this.ticks = roundSteps(1.08 * top).map((value) => [value, String(value)]);
    }
  }

  draw(frame) {
    const pen = surface(this.canvas, CHART_HEIGHT);
    const [left, right, top, bottom] = [40, this.canvas.clientWidth - 14, 8, CHART_HEIGHT - 20];
    const x = (step) => left + this.across(step) * (right - left);
    const y = (value) => bottom - Math.max(this.up(value), -0.2) * (bottom - top);
    Object.assign(pen, { fillStyle: "#94a3bd", strokeStyle: "#ffffff14", lineWidth: 1, textAlign: "right" });
    for (const [value, text] of this.ticks) {
      pen.stroke(new Path2D(`M${left} ${y(value)}H${right}`));
      pen.fillText(text, left - 6, y(value) + 4);
    }
    pen.textAlign = "center";
    for (const step of this.stepTicks) pen.fillText(step ? step.toLocaleString("en") : "step 0", x(step), bottom + 16);
    for (const { step, name } of this.chart.marks) {
      const early = x(step) < (left + right) / 2;
      Object.assign(pen, { strokeStyle: "#ffffff55", textAlign: early ? "left" : "right" });
      pen.stroke(new Path2D(`M${x(step)} ${top}V${bottom}`));
      pen.fillText(name, x(step) + (early ? 6 : -6), top + 9);
    }

    const [before, after] = [Math.floor(frame), Math.ceil(frame)].map((each) => x(this.steps[each]));
    const now = before + (frame % 1) * (after - before);
    for (const [alpha, until] of [[0.25, right + 2], [1, now + 1]]) {
      pen.save();
      pen.clip(new Path2D(`M0 0H${until}V${bottom + 2}H0Z`));
      for (const line of this.chart.lines) {
        const theory = line.kind === "theory";
        Object.assign(pen, { strokeStyle: INKS[line.kind], lineWidth: theory ? 1.3 : 2.4, globalAlpha: theory ? 0.8 : alpha });
        pen.setLineDash(theory ? [4, 6] : []);
        pen.beginPath();
        line.y.forEach((value, place) => pen.lineTo(x(this.steps[place]), y(value)));
        pen.stroke();
      }
      pen.restore();
    }
    pen.strokeStyle = "#ffffff40";
    pen.stroke(new Path2D(`M${now} ${top}V${bottom}`));
  }
}
