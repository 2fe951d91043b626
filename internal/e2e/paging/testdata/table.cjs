// Builds a table panel's rows with Grafana's own code. It reads {answers, transformations} from
// standard input, where answers holds Prometheus's vector for each refId, and prints the tables.
const { JSDOM } = require("jsdom");
const { lastValueFrom } = require("rxjs");

globalThis.window = new JSDOM("", { url: "http://localhost/" }).window;
for (const name of ["document", "navigator", "location"]) {
  globalThis[name] ??= window[name];
}
const grafana = require("@grafana/data");
const { transformDFToTable } = require("result_transformer");

grafana.standardTransformersRegistry.setInit(() =>
  [...new Set(Object.values(grafana.standardTransformers))].map((t) => ({ id: t.id, name: t.name, transformation: t })),
);

// Grafana's server makes a frame of each series, and one with no fields of an empty answer.
function frames([refId, vector]) {
  if (vector.length === 0) {
    return [{ refId, length: 0, fields: [] }];
  }
  return vector.map(({ metric, value }) => ({
    refId,
    length: 1,
    fields: [
      { name: "Time", type: "time", config: {}, values: [0] },
      { name: "Value", type: "number", config: {}, labels: metric, values: [Number(value[1])] },
    ],
  }));
}

const { answers, transformations } = JSON.parse(require("fs").readFileSync(0, "utf8"));
const tables = transformDFToTable(Object.entries(answers).flatMap(frames));
lastValueFrom(grafana.transformDataFrame(transformations, tables)).then((merged) => {
  const rows = (frame) =>
    Array.from({ length: frame.length }, (_, i) =>
      Object.fromEntries(frame.fields.map((f) => [f.config.displayName ?? f.name, f.values[i] ?? undefined])),
    );
  console.log(JSON.stringify(merged.map(rows)));
});
