// One rule's panel: cells, hull, trails and tokens on a canvas. backend/methods/attention/stage.py makes the data.

const MOST_TRAILS = 300;
const MOST_LABELS = 80;
const MOST_ZOOM = 60; // places have 16 bits

const tint = (hue, alpha = 1, light = 66) => `hsl(${(195 + 360 * hue) % 360} 88% ${light}% / ${alpha})`;

/** A cleared context whose unit is the CSS pixel. */
function surface(canvas, height) {
  const width = canvas.clientWidth;
  const ratio = window.devicePixelRatio || 1;
  if (canvas.width !== Math.round(width * ratio) || canvas.height !== Math.round(height * ratio)) {
    canvas.width = Math.round(width * ratio);
    canvas.height = Math.round(height * ratio);
    canvas.style.height = `${height}px`;
  }
  const pen = canvas.getContext("2d");
  pen.setTransform(ratio, 0, 0, ratio, 0, 0);
  pen.clearRect(0, 0, width, height);
  pen.font = `12px ${getComputedStyle(canvas).fontFamily}`;
  pen.lineJoin = pen.lineCap = "round";
  return pen;
}

function outline(pen, points) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
  pen.closePath();
}

/** The convex hull of points on the screen, by Andrew's monotone chain. */
function silhouette(points) {
  const sorted = [...points].sort((a, b) => a[0] - b[0] || a[1] - b[1]);
  const side = (list) => {
    const kept = [];
    for (const p of list) {
      while (kept.length > 1) {
        const [a, b] = kept.slice(-2);
        if ((b[0] - a[0]) * (p[1] - a[1]) > (b[1] - a[1]) * (p[0] - a[0])) break;
        kept.pop();
      }
      kept.push(p);
    }
    return kept.slice(0, -1);
  };
  return [...side(sorted), ...side(sorted.reverse())];
}

const glows = new Map();

function glow(hue) {
  const key = Math.round(hue * 120);
  if (!glows.has(key)) {
    const sprite = Object.assign(document.createElement("canvas"), { width: 64, height: 64 });
    const pen = sprite.getContext("2d");
    const fade = pen.createRadialGradient(32, 32, 0, 32, 32, 32);
    for (const [at, alpha] of [[0, 0.42], [0.3, 0.1], [0.65, 0.02], [1, 0]]) fade.addColorStop(at, tint(hue, alpha, 58));
    pen.fillStyle = fade;
    pen.fillRect(0, 0, 64, 64);
    glows.set(key, sprite);
  }
  return glows.get(key);
}

class Scene {
  constructor(canvas, stage, panel) {
    const bytes = Uint8Array.from(atob(panel.frames), (letter) => letter.charCodeAt(0));
    this.frames = Float32Array.from(new Int16Array(bytes.buffer), (share) => share / 32767);
    this.count = stage.hues.length;
    Object.assign(this, { canvas, stage, places: [] });
  }

  /** A token's place at a frame, which may be fractional. */
  at(frame, token) {
    const size = this.stage.dimensions;
    const whole = Math.floor(frame);
    const [here, next] = [whole, Math.ceil(frame)].map((each) => (each * this.count + token) * size);
    const along = (k) => this.frames[here + k] + (frame - whole) * (this.frames[next + k] - this.frames[here + k]);
    return [along(0), along(1), size > 2 ? along(2) : 0];
  }

  /** The camera closes in as the box round the tokens and the origin shrinks. */
  closeUp(frame) {
    const box = (whole) => {
      const places = [this.stage.origin, ...this.stage.hues.map((_, token) => this.at(whole, token))];
      const ends = [0, 1, 2].map((axis) => [Math.min, Math.max].map((end) => end(...places.map((place) => place[axis] ?? 0))));
      return [...ends.map(([low, high]) => (low + high) / 2), Math.hypot(...ends.map(([low, high]) => high - low))];
    };
    const [before, after] = [Math.floor(frame), Math.ceil(frame)].map(box);
    const now = before.map((value, i) => value + (frame % 1) * (after[i] - value));
    const zoom = Math.max(1, Math.min(1.6 / now[3], MOST_ZOOM));
    return { middle: now.slice(0, 3).map((value) => value * (1 - 1 / zoom ** 2)), zoom };
  }

  /** From the stage to [x, y, nearness] on the screen. */
  camera(view, width, height) {
    const [cy, sy, cp, sp] = [view.yaw, view.pitch].flatMap((angle) => [Math.cos(angle), Math.sin(angle)]);
    const { wide, tall } = view.solid ? { wide: 1.04, tall: 1.04 } : view;
    this.scale = Math.min((width / 2 - (this.stage.labels ? 34 : 16)) / wide, (height / 2 - 18) / tall);
    const { middle, zoom } = view.zoomed && !view.editing ? this.closeUp(view.frame) : { middle: view.middle, zoom: 1 };
    Object.assign(this, { middle, zoom });
    return (place) => {
      let [x, y, z] = middle.map((centre, axis) => ((place[axis] ?? 0) - centre) * zoom);
      let near = 1;
      if (view.solid) {
        [x, z] = [cy * x + sy * z, cy * z - sy * x];
        [y, z] = [cp * y - sp * z, cp * z + sp * y];
        near = 5 / (5 - Math.max(-3, Math.min(z, 3)));
      }
      return [width / 2 + x * near * this.scale, height / 2 - y * near * this.scale, near];
    };
  }

  draw(view, height) {
    const pen = surface(this.canvas, height);
    const show = this.camera(view, this.canvas.clientWidth, height);
    this.places = this.stage.hues.map((_, token) =>
      show(view.dragged?.token === token ? view.dragged.place : this.at(view.frame, token)),
    );
    this.drawGround(pen, view, show);
    if (view.hull && !this.stage.line) {
      outline(pen, silhouette(this.places));
      Object.assign(pen, { fillStyle: "#ffffff09", strokeStyle: "#ffffff70", lineWidth: 1 });
      pen.fill();
      pen.stroke();
    }
    if (view.trails) this.drawTrails(pen, view, show);
    this.drawTokens(pen, view);
    this.drawLabels(pen, view);
    pen.fillStyle = "#94a3bd";
    if (this.zoom > 1.05) pen.fillText(`zoom ×${this.zoom.toFixed(1)}`, 8, height - 8);
  }

  drawGround(pen, view, show) {
    const { cells, faces, rings, origin, line } = this.stage;
    pen.lineWidth = 1;
    for (const ring of rings) {
      outline(pen, ring.map(show));
      pen.strokeStyle = "#9db8ff26";
      pen.stroke();
    }
    for (const cell of view.cells ? cells : []) {
      const points = cell.points.map(show);
      const near = points.reduce((sum, point) => sum + point[2], 0) / points.length;
      outline(pen, points);
      pen.fillStyle = tint(cell.hue, view.solid ? Math.max(0.09 + 0.5 * (near - 1), 0.02) : 0.13, 56);
      pen.strokeStyle = tint(cell.hue, view.solid ? 0.08 : 0.22);
      pen.fill();
      pen.stroke();
    }
    for (const face of view.hull ? faces : []) {
      outline(pen, face.map(show));
      pen.strokeStyle = "#ffffff1f";
      pen.stroke();
    }
    const [x, y] = show(origin);
    const [across, down] = line ? [0, this.scale * 0.85] : [4, 4];
    pen.strokeStyle = line ? "#ffffff38" : "#ffffffa0";
    pen.stroke(new Path2D(`M${x - across} ${y}h${2 * across}M${x} ${y - down}v${2 * down}`));
  }

  drawTrails(pen, view, show) {
    const stride = Math.ceil(this.count / MOST_TRAILS);
    const since = view.zoomed ? Math.max(view.frame - (0.2 + view.frame / 10), 0) : 0;
    for (let token = 0; token < this.count; token += stride) {
      let last = [Infinity, Infinity];
      pen.beginPath();
      for (let frame = since; frame < view.frame; frame = Math.floor(frame) + 1) {
        const point = show(this.at(frame, token));
        if (Math.abs(point[0] - last[0]) + Math.abs(point[1] - last[1]) > 1.5) {
          pen.lineTo(point[0], point[1]);
          last = point;
        }
      }
      pen.lineTo(this.places[token][0], this.places[token][1]);
      const picked = token === view.picked;
      pen.strokeStyle = picked ? "#fff" : tint(this.stage.hues[token], this.count > 120 ? 0.25 : 0.5);
      pen.lineWidth = picked ? 2 : 1.1;
      pen.stroke();
      if (view.frame > 0 && !view.zoomed) {
        const [x, y] = show(this.at(0, token));
        pen.fillStyle = tint(this.stage.hues[token], 0.75);
        pen.fillRect(x - 1.2, y - 1.2, 2.4, 2.4);
      }
    }
  }

  drawTokens(pen, view) {
    const { hues, corners } = this.stage;
    const radius = Math.max(1.3, Math.min(3.8, 30 / Math.sqrt(this.count)));
    pen.globalCompositeOperation = "lighter";
    pen.globalAlpha = Math.min(1, 50 / this.count + 0.15);
    this.places.forEach(([x, y, near], token) => {
      const reach = 4.5 * radius * near;
      pen.drawImage(glow(hues[token]), x - reach, y - reach, 2 * reach, 2 * reach);
    });
    Object.assign(pen, { globalCompositeOperation: "source-over", globalAlpha: 1, lineWidth: 1.2 });
    const disc = ([x, y, near], size) => {
      pen.beginPath();
      pen.arc(x, y, size * near ** 2, 0, 2 * Math.PI);
    };
    this.places.forEach((place, token) => {
      disc(place, radius);
      pen.fillStyle = token === view.picked ? "#fff" : tint(hues[token], 1, 74);
      pen.fill();
    });
    for (const token of corners.length <= MOST_LABELS ? corners : []) {
      disc(this.places[token], radius + 3.5);
      pen.strokeStyle = tint(hues[token], 0.9, 82);
      pen.stroke();
    }
  }

  /** Each label takes the first free side of its token; one with no room is left to the pointer. */
  drawLabels(pen, view) {
    const { labels, numbers, corners, hues } = this.stage;
    const all = labels && this.count <= MOST_LABELS ? [...corners, ...labels.keys()] : [];
    const taken = [];
    for (const token of new Set(view.picked === null ? all : [view.picked, ...all])) {
      const text = labels?.[token] || `token ${numbers[token]}`;
      const [x, y] = this.places[token];
      const width = pen.measureText(text).width;
      const sides = [[10, 4], [-10 - width, 4], [-width / 2, -12], [-width / 2, 20], [10, -9], [10, 17], [-10 - width, -9], [-10 - width, 17]];
      const free = sides
        .map(([across, down]) => [x + across, y + down])
        .filter(([left]) => left >= 0 && left + width <= this.canvas.clientWidth)
        .find(([left, base]) => taken.every(([l, b, w]) => Math.abs(b - base) >= 13 || left > l + w + 3 || l > left + width + 3));
      if (!free) continue;
      taken.push([...free, width]);
      Object.assign(pen, { strokeStyle: "#0b1122c0", lineWidth: 3, fillStyle: token === view.picked ? "#fff" : tint(hues[token], 1, 86) });
      pen.strokeText(text, ...free);
      pen.fillText(text, ...free);
    }
  }

  nearest({ offsetX, offsetY }) {
    const distances = this.places.map(([x, y]) => Math.hypot(x - offsetX, y - offsetY));
    const least = Math.min(...distances);
    return least <= 11 ? distances.indexOf(least) : null;
  }

  /** Where on a flat stage the pointer is. */
  pointed({ offsetX, offsetY }) {
    const { clientWidth, clientHeight } = this.canvas;
    return [offsetX - clientWidth / 2, clientHeight / 2 - offsetY].map((pixels, axis) => this.middle[axis] + pixels / this.scale);
  }
}
