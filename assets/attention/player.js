// The player: panels and charts under one clock. Text from the data only ever goes in as text.

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

class Player {
  constructor(parent) {
    this.root = add(parent, "div", { className: "player" });
    this.view = { frame: 0, yaw: 0.5, pitch: 0.35, hull: true, cells: true, trails: true, picked: null };
    this.panels = add(this.root, "div", { className: "panels" });
    const bar = add(this.root, "div", { className: "bar" });
    this.playButton = add(bar, "button", { className: "play", onclick: () => this.play(!this.playing, true) });
    this.scrubber = add(bar, "input", { type: "range", min: 0, step: 1, ariaLabel: "Step" });
    this.scrubber.oninput = () => {
      this.view.frame = this.scrubber.valueAsNumber;
      this.play(false, true);
    };
    this.counter = add(bar, "output");
    this.switches = {};
    for (const [key, title] of Object.entries({ hull: "Hull", cells: "Cells", trails: "Trails", zoomed: "Zoom", solid: "3D", editing: "Edit tokens" })) {
      this.switches[key] = add(bar, "button", { textContent: title, onclick: () => this.flip(key) });
    }
    this.chartRow = add(this.root, "div", { className: "charts" });
    this.note = add(this.root, "p", { className: "note" });
    new ResizeObserver(() => this.request()).observe(this.root);
  }

  /** `edit`, if given, is told of each token that the person moves, adds or removes. */
  load(stage, edit = null) {
    const { view } = this;
    const share = this.stage ? view.frame / Math.max(this.last, 1) : 0;
    if (this.stage?.dimensions !== stage.dimensions || this.stage?.projected !== stage.projected) {
      view.solid = stage.dimensions === 3 && !stage.projected;
    }
    if (this.stage?.zoomed !== stage.zoomed) view.zoomed = stage.zoomed;
    Object.assign(this, { stage, edit, last: stage.steps.length - 1 });
    Object.assign(view, { picked: null, dragged: null, editing: view.editing && Boolean(edit) });
    this.scrubber.max = this.last;
    this.panels.replaceChildren();
    this.scenes = stage.panels.map((panel) => this.addScene(panel));
    this.chartRow.replaceChildren();
    this.charts = stage.charts.map((chart) => this.addChart(chart));
    this.switches.solid.hidden = stage.dimensions < 3;
    this.switches.zoomed.hidden = stage.line;
    this.switches.cells.hidden = !stage.cells.length;
    this.switches.editing.hidden = !edit;
    const first = stage.hues.map((_, token) => this.scenes[0].at(0, token));
    this.extent = [0, 1].map((axis) => Math.max(0.3, ...first.map((place) => Math.abs(place[axis]))));
    const still = matchMedia("(prefers-reduced-motion: reduce)").matches;
    view.frame = view.editing ? 0 : this.held ? Math.round(share * this.last) : still ? this.last : 0;
    this.play(!view.editing && !this.held && !still);
  }

  addScene(panel) {
    const holder = add(this.panels, "div");
    const heading = add(holder, "div", { className: "heading" });
    add(heading, "b", { textContent: panel.title }).style.color = INKS[panel.kind];
    heading.append(panel.about);
    const canvas = add(holder, "canvas", { role: "img", ariaLabel: `Tokens moving under ${panel.title}` });
    const scene = new Scene(canvas, this.stage, panel);
    canvas.onpointerdown = (event) => this.press(scene, event);
    canvas.onpointermove = (event) => this.move(scene, event);
    canvas.onpointerup = canvas.onpointercancel = (event) => this.release(scene, event);
    canvas.onpointerleave = () => this.request(Object.assign(this.view, { picked: null }));
    return scene;
  }

  addChart(chart) {
    const holder = add(this.chartRow, "div");
    const legend = add(holder, "div", { className: "legend" });
    add(legend, "b", { textContent: chart.title });
    // The rules' colours are named above their panels.
    for (const line of chart.lines.filter((each) => each.kind === "theory" && each.name)) {
      const entry = add(legend, "span");
      add(entry, "i", { className: line.kind }).style.color = INKS.theory;
      entry.append(line.name);
    }
    return new Chart(add(holder, "canvas", { role: "img", ariaLabel: chart.title }), this.stage.steps, chart);
  }

  flip(key) {
    this.view[key] = !this.view[key];
    if (key === "editing") {
      // The camera stays here, however the edits change the cloud's extent.
      this.desk = { centre: this.stage.centre, half: 1.3 * Math.max(...this.extent) * this.stage.reach };
      this.view.frame = 0;
      this.play(!this.view.editing, !this.view.editing);
    }
    this.request();
  }

  /** A pause that the person chose is kept, at the same point, when the data changes. */
  play(playing, chosen = false) {
    if (chosen) this.held = !playing;
    if (playing && this.view.frame >= this.last) this.view.frame = 0;
    if (playing || this.view.frame > 0) this.view.editing = false;
    this.playing = playing;
    this.clock = performance.now();
    this.request();
  }

  press(scene, event) {
    scene.canvas.setPointerCapture(event.pointerId);
    this.pressed = { x: event.offsetX, y: event.offsetY, token: scene.nearest(event), moved: false };
  }

  move(scene, event) {
    const { view, pressed } = this;
    if (!pressed) {
      view.picked = scene.nearest(event);
    } else if (view.solid) {
      view.yaw += (event.offsetX - pressed.x) / 120;
      view.pitch = Math.max(-1.5, Math.min(1.5, view.pitch + (event.offsetY - pressed.y) / 120));
      Object.assign(pressed, { x: event.offsetX, y: event.offsetY });
    } else if (view.editing && pressed.token !== null) {
      pressed.moved ||= Math.hypot(event.offsetX - pressed.x, event.offsetY - pressed.y) > 3;
      if (pressed.moved) view.dragged = { token: pressed.token, place: scene.pointed(event) };
    }
    this.request();
  }

  release(scene, event) {
    const { pressed, stage } = this;
    this.pressed = null;
    if (!pressed || !this.view.editing || event.type !== "pointerup") return;
    const place = scene.pointed(event).map((value, axis) => stage.centre[axis] + value * stage.reach);
    const removed = pressed.token !== null && !pressed.moved;
    this.edit({ token: pressed.token === null ? null : stage.numbers[pressed.token] - 1, place: removed ? null : place });
  }

  request() {
    this.pending ||= requestAnimationFrame(() => {
      this.pending = null;
      if (this.root.isConnected && this.stage) this.tick();
    });
  }

  tick() {
    const { view } = this;
    if (this.playing) {
      const seconds = Math.min(performance.now() - this.clock, 250) / 1000;
      this.clock = performance.now();
      // The first steps are the longest, and so get the most time.
      const rate = Math.min(this.last / 9, 24) * (0.3 + (2.2 * view.frame) / Math.max(this.last, 1));
      view.frame = Math.min(view.frame + seconds * Math.max(rate, 1), this.last);
      if (view.solid && !this.pressed) view.yaw += seconds * 0.12;
      this.playing = view.frame < this.last;
      this.request();
    }
    this.draw();
  }

  draw() {
    const { view, stage } = this;
    const width = this.panels.clientWidth;
    if (!width) return;
    const most = Math.max(Math.floor(width / 190), 1);
    const scenes = view.editing ? this.scenes.slice(0, 1) : this.scenes;
    const across = most >= scenes.length ? scenes.length : Math.min(most, 2);
    for (const scene of this.scenes) scene.canvas.parentElement.hidden = !scenes.includes(scene);
    this.root.classList.toggle("crowded", width / across < 320);
    this.panels.style.gridTemplateColumns = `repeat(${across}, 1fr)`;
    [view.wide, view.tall] = this.extent.map((half) => (view.editing ? this.desk.half / stage.reach : half));
    view.middle = [0, 1, 2].map((axis) => (view.editing && axis < 2 ? (this.desk.centre[axis] - stage.centre[axis]) / stage.reach : 0));
    for (const scene of scenes) scene.draw(view, Math.round(Math.min(width / across + 10, 400)));
    for (const chart of this.charts) chart.draw(view.frame);
    this.scrubber.value = view.frame;
    this.counter.textContent = `step ${stage.steps[Math.round(view.frame)].toLocaleString("en")}`;
    this.playButton.textContent = this.playing ? "Pause" : view.frame >= this.last ? "Replay" : "Play";
    for (const [key, button] of Object.entries(this.switches)) button.ariaPressed = String(Boolean(view[key]));
    this.root.classList.toggle("zoomed", Boolean(view.zoomed && !view.editing));
    this.root.classList.toggle("solid", Boolean(view.solid));
    this.root.classList.toggle("editing", Boolean(view.editing));
    const hint = view.editing ? "Click an empty place to add a token. Drag a token to move it, or click it to remove it." : "";
    this.note.textContent = hint || stage.note + (view.solid ? " Drag to turn." : "");
  }
}
