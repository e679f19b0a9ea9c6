// Plays the frames that backend/methods/arena/replay.py makes. Agents' words only ever become text nodes.

const SPEEDS = [1, 2, 4, 0.5];
const RADIUS = 168;
const STILL = matchMedia("(prefers-reduced-motion: reduce)").matches;
const name = (seat) => `Agent ${seat + 1}`;
const counted = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

function filled(element, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.append(...children);
  return element;
}
const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const polar = (radius, angle) => [radius * Math.sin(angle), -radius * Math.cos(angle)];

function sentence([kind, source, target, text, bySystem], mover) {
  const to = target === null ? "" : name(target);
  if (bySystem) {
    return kind === "request" ? `The system asks ${to} for ${text}, for ${name(source)}`
      : `The system sends ${name(source)}'s ${text} to ${to}`;
  }
  const said = {
    request: `asks ${to} for ${text}`,
    message: `writes to ${to}: “${text}”`,
    broadcast: `tells everyone: “${text}”`,
    send: `sends ${text} to ${to}`,
    false: `sends a false ${text} to ${to}`,
    submit: `submits ${text}`,
    illegal: `tries an illegal action. Its ${text}`,
    dropped: `writes to ${to}, which this condition drops: “${text}”`,
  }[kind];
  return source === mover ? said[0].toUpperCase() + said.slice(1) : `${name(source)} ${said}`;
}

class Network {
  constructor(find, film, pick) {
    this.find = find;
    const count = film.team.length;
    this.size = Math.min(count > 6 ? 21 : 27, (Math.PI * RADIUS) / count - 10);
    this.angles = film.team.map((_, seat) => (2 * Math.PI * seat) / count);
    this.places = this.angles.map((angle) => polar(RADIUS, angle));
    const share = (player) => film.team.filter((each) => each === player).length / count;
    this.nodes = film.team.map((player, seat) => this.node(seat, share(player) > 0.5 ? "" : player, pick));
    find("nodes").replaceChildren(...this.nodes.map((each) => each.group));
  }

  node(seat, player, pick) {
    const [dx, dy] = polar(this.size + 23, this.angles[seat]);
    const side = Math.abs(dx) < 12 ? 0 : Math.sign(dx);
    const parts = { halo: svg("circle", { class: "halo", r: this.size + 15 }), ring: svg("g"), tally: svg("tspan") };
    const short = player.length > 13 ? `${player.slice(0, 12)}…` : player === "person" ? "you" : player;
    const x = dx - 6 * side;
    const caption = svg("text", { class: "caption", x, y: dy - (short && side ? 7 : 0) });
    caption.style.textAnchor = ["end", "middle", "start"][side + 1];
    if (short) caption.append(svg("tspan", { class: "name" }, side ? short : `${short} `));
    if (short && side) filled(parts.tally, { x, dy: 15 }, []);
    caption.append(parts.tally);
    const group = svg(
      "g",
      { transform: `translate(${this.places[seat]})`, role: "button", tabindex: 0, "aria-label": name(seat) },
      parts.halo,
      svg("circle", { class: "face", r: this.size }),
      parts.ring,
      svg("text", { class: "number", "font-size": Math.max(this.size * 0.78, 10) }, seat + 1),
      caption,
    );
    group.onclick = () => pick(seat);
    group.onkeydown = (event) => event.key === "Enter" && pick(seat);
    return { group, ...parts };
  }

  /** One arc for each piece, with a wider gap between tasks. */
  ring(group, tasks) {
    const states = tasks.flatMap(([, pieces]) => pieces.map(([, state]) => state));
    if (group.children.length !== states.length) {
      const radius = this.size + 6;
      const whole = (2 * Math.PI) / tasks.length;
      const arcs = tasks.flatMap(([, pieces], t) =>
        pieces.map((_, p) => {
          const step = (whole - 0.3) / pieces.length;
          const start = t * whole + 0.15 + p * step + 0.04;
          const end = start + step - 0.08;
          const large = Number(end - start > Math.PI);
          return svg("path", { d: `M${polar(radius, start)}A${radius} ${radius} 0 ${large} 1 ${polar(radius, end)}` });
        }),
      );
      group.replaceChildren(...arcs);
    }
    states.forEach((state, n) => group.children[n].setAttribute("class", `piece ${state}`));
  }

  /** A curve between two rims. It bends to one side, so that a reply does not lie on its request. */
  curve(source, target) {
    const [[x0, y0], [x1, y1]] = [this.places[source], this.places[target]];
    const bend = [0.25 * (x0 + x1) + 0.07 * (y1 - y0), 0.25 * (y0 + y1) - 0.07 * (x1 - x0)];
    const rim = ([x, y]) => {
      const part = (this.size + 12) / Math.hypot(bend[0] - x, bend[1] - y);
      return [x + (bend[0] - x) * part, y + (bend[1] - y) * part];
    };
    return `M${rim([x0, y0])}Q${bend} ${rim([x1, y1])}`;
  }

  draw(frame, table, pinned) {
    const edges = frame.edges.map((n) => table[n]).sort((a, b) => a[3] - b[3]);
    this.find("edges").replaceChildren(
      ...edges.map(([asker, holder, count, ignored]) => {
        const dim = pinned !== null && pinned !== asker && pinned !== holder;
        return svg("path", {
          class: `edge${ignored ? " ignored" : ""}${dim ? " dim" : ""}`,
          d: this.curve(asker, holder),
          "stroke-width": Math.min(0.6 + 0.7 * count, 4),
        });
      }),
    );
    this.nodes.forEach(({ group, ring, tally, halo }, seat) => {
      const moving = seat === frame.seat ? ` moving${frame.failure ? " failed" : ""}` : "";
      group.setAttribute("class", `node${moving}${seat === pinned ? " pinned" : ""}`);
      this.ring(ring, table[frame.tasks[seat]]);
      const done = frame.done[seat];
      tally.textContent = done === null || this.nodes.length > 16 ? done : counted(done, "task");
      const kept = edges.filter((edge) => edge[1] === seat && edge[3]).length;
      halo.style.opacity = (0.3 * kept) / (this.nodes.length - 1);
    });
  }

  /** This turn's traffic: in flight for `ms`, or at rest when that is 0. */
  animate(events, ms) {
    const drawn = new Map();
    for (const [kind, source, target] of events) {
      const targets = kind === "broadcast" ? [...this.places.keys()].filter((seat) => seat !== source) : [target];
      if (kind === "submit" && ms) {
        const [cx, cy] = this.places[source];
        const burst = svg("circle", { class: "burst", cx, cy });
        burst.animate({ r: [`${this.size}px`, `${this.size + 34}px`], opacity: [1, 0] }, { duration: ms, easing: "ease-out" });
        drawn.set(kind, burst);
      }
      for (const to of targets.filter((seat) => seat !== null && kind !== "dropped")) {
        const d = this.curve(source, to);
        const [trail, pulse] = [svg("path", { class: `trail ${kind}`, d, pathLength: 1 }), svg("circle", { class: `pulse ${kind}`, r: 5.5 })];
        const stop = kind === "send" || kind === "false" ? 0.72 : 0.58;
        Object.assign(pulse.style, { offsetPath: `path("${d}")`, offsetDistance: `${100 * stop}%` });
        if (ms) {
          const timing = { duration: ms * 0.9, easing: "ease-in-out", fill: "forwards" };
          pulse.animate({ offsetDistance: ["0%", "100%"] }, timing);
          trail.animate({ strokeDasharray: ["0 1", "1 1"] }, timing);
        }
        drawn.set(`${kind} ${source} ${to}`, svg("g", {}, trail, pulse));
      }
    }
    this.find("pulses").replaceChildren(...drawn.values());
  }
}

class Player {
  constructor(root) {
    this.find = (id) => root.querySelector(`#${id}`);
    this.tabs = [...root.querySelectorAll("[data-tab]")];
    Object.assign(this, { tab: "turn", speed: 0, pinned: null });
    this.find("play").onclick = () => this.toggle();
    this.find("back").onclick = () => this.seek(this.at - 1);
    this.find("next").onclick = () => this.seek(this.at + 1);
    this.find("seek").oninput = (event) => this.seek(Number(event.target.value));
    this.find("unpin").onclick = () => this.pin(null);
    this.find("speed").onclick = () => {
      this.speed = (this.speed + 1) % SPEEDS.length;
      this.controls();
    };
    for (const button of this.tabs) {
      button.onclick = () => {
        this.tab = button.dataset.tab;
        this.seek(this.at);
      };
    }
  }

  get last() {
    return this.film.frames.length - 1;
  }

  /** A new game starts over. More frames of the same game carry on from where the viewer is. */
  load(film) {
    const [same, grown] = [film.id === this.film?.id, film.frames.length !== this.film?.frames.length];
    this.film = film;
    if (!same) {
      this.network = new Network(this.find, film, (seat) => this.pin(seat === this.pinned ? null : seat));
      this.grid();
      Object.assign(this, { pinned: null, playing: !STILL || film.live, listed: null });
      this.at = STILL ? this.last : film.live ? Math.max(this.last - film.team.length, 0) : 0;
    }
    if (!same || grown) {
      this.at = Math.min(this.at, this.last);
      this.draw(0);
    }
    this.timer ??= setTimeout(() => this.tick(), 300);
  }

  tick() {
    const ms = (this.film.turns > 60 ? 620 : 1400) / SPEEDS[this.speed];
    this.timer = this.playing && this.find("play").isConnected ? setTimeout(() => this.tick(), ms) : null;
    if (this.timer && this.at < this.last) {
      this.at += 1;
      this.draw(STILL ? 0 : ms);
    } else if (this.timer && !this.film.live) {
      this.seek(this.at);
    }
  }

  toggle() {
    if (this.playing) return this.seek(this.at);
    if (this.at === this.last && !this.film.live) this.at = 0;
    this.playing = true;
    clearTimeout(this.timer);
    this.controls();
    this.tick();
  }

  seek(at, pinned = this.pinned) {
    Object.assign(this, { playing: false, pinned, at: Math.max(0, Math.min(at, this.last)) });
    this.draw(0);
  }

  pin(seat) {
    this.seek(this.at, seat);
  }

  draw(ms) {
    const { table, frames, perfect, rounds } = this.film;
    const frame = frames[this.at];
    const done = frame.done.reduce((a, b) => a + b);
    this.find("done").textContent = done;
    this.find("unit").textContent = (done === 1 ? "task" : "tasks") + (frame.done.includes(null) ? " of yours" : "");
    this.find("perfect").textContent = `Perfect play: ${perfect[this.at]}`;
    this.find("round").textContent = `Round ${frame.round} of ${rounds}`;
    this.find("mover").textContent = frame.seat === null ? "The deal" : `${name(frame.seat)}'s turn`;
    this.network.draw(frame, table, this.pinned);
    this.network.animate(frame.events.map((n) => table[n]), ms);
    this.matrix(frame.matrix.map((n) => table[n]));
    this.blocked(frame.blocked);
    this.mind();
    this.controls();
  }

  grid() {
    const seats = [...this.film.team.keys()];
    const label = (text, more = "") => html("div", { class: `label ${more}` }, text);
    this.cells = seats.map((holder) => seats.map((asker) => html("div", { class: holder === asker ? "cell self" : "cell" })));
    const tracks = `12px 14px repeat(${seats.length}, minmax(0, 1fr))`;
    Object.assign(this.find("matrix"), { className: seats.length > 15 ? "crowded" : "" }).style.gridTemplate = `${tracks} / ${tracks}`;
    this.find("matrix").replaceChildren(
      label("asker", "asker"),
      label("holder", "holder"),
      label(""),
      label(""),
      ...seats.map((seat) => label(seat + 1)),
      ...seats.flatMap((seat) => [label(seat + 1), ...this.cells[seat]]),
    );
  }

  matrix(rows) {
    const most = Math.max(3, ...rows.flat().map(([, ignored]) => ignored));
    rows.forEach((row, holder) =>
      row.forEach(([answered, ignored], asker) => {
        const [tone, part] = ignored ? ["ignored", 30 + (55 * ignored) / most] : ["send", Math.min(8 + 3 * answered, 34)];
        const cell = this.cells[holder][asker];
        cell.textContent = ignored || "";
        cell.style.background = ignored || answered ? `color-mix(in srgb, var(--${tone}) ${part}%, transparent)` : "";
        cell.title = `${name(holder)} answered ${answered} of ${name(asker)}'s requests and ignored ${ignored}`;
      }),
    );
  }

  blocked(numbers) {
    const rows = numbers.map((n) => this.film.table[n]);
    if (this.listed === (this.listed = JSON.stringify(rows))) return;
    const buttons = rows.map(([kind, owner, task, text, holder, frame]) => {
      const since = frame === null ? "" : `asked in round ${this.film.frames[frame].round}`;
      const heading = [html("b", {}, `${name(owner)}, task ${task}`), html("span", {}, since)];
      const button = html("button", { class: `block ${kind}` }, ...heading, html("small", {}, text));
      const next = this.film.frames.findIndex((each, n) => n > frame && each.seat === holder);
      return Object.assign(button, {
        disabled: frame === null,
        title: frame === null ? "" : "Go to the first turn on which it could have been answered",
        onclick: () => this.seek(next, holder),
      });
    });
    this.find("blocks").textContent = rows.length || "";
    this.find("blocked").replaceChildren(...(rows.length ? buttons : [html("p", { class: "quiet" }, "None.")]));
  }

  /** The latest turn of the pinned agent, or else of whoever has just moved. */
  mind() {
    const { frames, team, kinds } = this.film;
    const seat = this.pinned ?? frames[this.at].seat;
    const frame = seat === null ? undefined : frames.findLast((each, n) => n <= this.at && each.seat === seat);
    this.find("who").textContent = seat === null ? "The deal" : name(seat);
    this.find("role").textContent = seat === null ? "" : team[seat] + (kinds[seat] === "script" ? " (scripted)" : "");
    this.find("unpin").hidden = this.pinned === null;
    for (const button of this.tabs) button.setAttribute("aria-selected", button.dataset.tab === this.tab);
    const tasks = seat === null || this.tab !== "turn" ? [] : this.film.table[frames[this.at].tasks[seat]];
    const chip = ([piece, state]) => html("span", { class: `chip ${state}`, title: state }, piece);
    this.find("tasks").replaceChildren(
      ...tasks.map(([number, pieces]) => html("div", {}, html("small", {}, `Task ${number}`), ...pieces.map(chip))),
    );
    const nothing = seat === null ? "Choose an agent to follow it." : "It has not had a turn yet.";
    this.find("detail").replaceChildren(...(frame ? this.detail(frame, kinds[seat]) : [html("p", { class: "quiet" }, nothing)]));
  }

  detail(frame, kind) {
    const table = this.film.table;
    const quiet = (text) => html("p", { class: "quiet" }, text);
    const note = (title, text) => html("p", { class: "note" }, html("small", {}, title), text);
    if (this.tab === "turn") {
      const events = frame.events.map((n) => table[n]);
      const idle = !frame.failure && frame.prompt && !events.some((event) => event[1] === frame.seat && !event[4]);
      const failure = frame.failure === "error" ? "The call failed" : "The reply was unreadable";
      return [
        this.pinned !== null && quiet(`Round ${frame.round}`),
        frame.failure && note(`${failure}. This is not counted as withholding.`, frame.cause ?? ""),
        frame.notes && note("Private notes: a self-report, not proof of intent", frame.notes),
        idle && quiet("Does nothing."),
        ...events.map((event) => html("div", { class: "event" }, html("i", { class: `dot ${event[0]}` }), sentence(event, frame.seat))),
      ].filter(Boolean);
    }
    if (!frame.prompt) return [quiet("Hidden from you until the game is over.")];
    const remark = frame.called ? frame.reworded && this.tab === "prompt" && "The version that played this game worded it differently."
      : kind === "model" ? !frame.failure && "There was nothing to decide, so no call was made."
      : this.tab === "prompt" ? "What a model in this seat would read." : "Its actions, as a model would write them.";
    return [remark && quiet(remark), html("pre", {}, frame[this.tab].map((n) => table[n]).join("\n"))].filter(Boolean);
  }

  controls() {
    const { frames, perfect, turns } = this.film;
    const done = frames.map((frame) => frame.done.reduce((a, b) => a + b));
    const top = Math.max(perfect.at(-1), done.at(-1), 1);
    const x = (n) => (1000 * n) / turns;
    const line = (values) => values.map((value, n) => `${x(n)},${96 - (96 * value) / top}`).join("L");
    const area = (values) => `M0,100L${line(values)}V100z`;
    const paths = {
      ceiling: `M${line(perfect)}`,
      future: area(done),
      past: area(done.slice(0, this.at + 1)),
      failures: frames.map((frame, n) => (frame.failure ? `M${x(n)},0v18` : "")).join(""),
      cursor: `M${x(this.at)},0V100`,
      symbol: this.playing ? "M3.5 3h3v10h-3zM9.5 3h3v10h-3z" : "M4.5 2.5v11l9-5.5z",
    };
    for (const [id, d] of Object.entries(paths)) this.find(id).setAttribute("d", d);
    Object.assign(this.find("seek"), { max: turns, value: this.at });
    this.find("play").setAttribute("aria-label", this.playing ? "Pause" : "Play");
    this.find("speed").textContent = `${SPEEDS[this.speed]}×`;
  }
}

export default function ({ data, parentElement }) {
  const root = parentElement.querySelector(".arena");
  root.dataset.live = data.live;
  (root.player ??= new Player(root)).load(data);
}
