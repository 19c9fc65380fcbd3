// This view builds the API's reference from the service's own OpenAPI schema.

import { call, hasToken } from "../core/api.js";
import { h } from "../core/dom.js";
import { capital } from "../core/format.js";
import { live } from "../core/live.js";
import { card, heading, snippet, table } from "../core/parts.js";

const nameOf = (reference) => reference.split("/").at(-1);
const prose = (text = "") => text.split("`").map((part, at) => (at % 2 ? h("code", part) : part));

function typeLink(name) {
  function onclick() {
    const details = document.getElementById(`type-${name}`);
    details.open = true;
    details.firstChild.focus();
    details.scrollIntoView({ block: "start" });
  }
  return h("button.link", { type: "button", onclick }, name);
}

function typeOf(schema = {}) {
  const joined = (parts, between) => parts.map((part, at) => [at > 0 && between, typeOf(part)]);
  if (schema.$ref) return typeLink(nameOf(schema.$ref));
  if (schema.anyOf) return joined(schema.anyOf, " | ");
  if (schema.enum) return schema.enum.map((value) => JSON.stringify(value)).join(" | ");
  if (schema.prefixItems) return ["[", joined(schema.prefixItems, ", "), "]"];
  if (schema.items) return ["list of ", typeOf(schema.items)];
  if (schema.additionalProperties?.constructor === Object) {
    return ["map of ", typeOf(schema.additionalProperties)];
  }
  return schema.format ?? schema.type ?? "any";
}

/** Builds a table of parameters or properties. */
function fieldTable(fields) {
  const row = ({ name, schema = {}, required, in: place }) => {
    const remarks = [
      place && `in the ${place}`,
      required && "required",
      ![undefined, null, ""].includes(schema.default) &&
        `default ${JSON.stringify(schema.default)}`,
      schema.maximum != null && `at most ${schema.maximum}`,
    ];
    const meaning = [prose(schema.description), h("p.muted", remarks.filter(Boolean).join(", "))];
    return { cells: [h("code", name), h("code", typeOf(schema)), meaning] };
  };
  return fields.length > 0 && table("reference", ["Name", "Type", "Meaning"], fields.map(row));
}

function answers(responses) {
  const row = ([status, { description, content = {} }]) => {
    const json = content["application/json"]?.schema;
    const body = json ? typeOf(json) : Object.keys(content).join(", ");
    return { cells: [h("code", status), h("code", body), description] };
  };
  return table("reference", ["Status", "Body", "Meaning"], Object.entries(responses).map(row));
}

function curl({ method, path, parameters = [], requestBody }) {
  const body = requestBody?.content["application/json"].schema.examples?.[0];
  const query = parameters
    .filter((each) => each.in === "query" && each.required)
    .map(({ name }) => `${name}=${name.toUpperCase()}`);
  const address = path.slice(1).replace(/{(\w+)}/g, (_, name) => name.toUpperCase());
  const words = [
    "curl",
    method !== "get" && `-X ${method.toUpperCase()}`,
    hasToken() && '-H "Authorization: Bearer $IMGMEAN_TOKEN"',
    body && `-H 'Content-Type: application/json' -d '${JSON.stringify(body)}'`,
    `'${new URL(address, location.href)}${query.length ? `?${query.join("&")}` : ""}'`,
  ];
  return words.filter(Boolean).join(" ");
}

function operation(about) {
  const { method, path, summary, description, parameters = [], requestBody, responses } = about;
  const body = requestBody?.content["application/json"]?.schema;
  return h(
    "details.entry",
    h(
      "summary",
      [h("code.method", method.toUpperCase()), " ", h("code", path), " "],
      h("span.muted", capital(summary.toLowerCase())),
    ),
    h(
      "div.stack",
      description && h("p", prose(description)),
      body && h("p", "Its body is a ", h("code", typeOf(body)), "."),
      fieldTable(parameters),
      answers(responses),
      snippet(`the call ${method} ${path}`, curl(about)),
    ),
  );
}

function type([name, schema]) {
  const fields = Object.entries(schema.properties ?? {}).map(([field, its]) => ({
    name: field,
    schema: its,
    required: name.endsWith("Request") && schema.required?.includes(field),
  }));
  return h(
    "details.entry",
    { id: `type-${name}` },
    h("summary", h("code", name)),
    fieldTable(fields) || h("code", typeOf(schema)),
  );
}

export function docsView(main, { signal }) {
  const reference = h("div.stack");
  const { notices } = live(signal, async () => {
    if (reference.hasChildNodes()) return;
    const { info, paths, components } = await call("openapi.json", { signal });
    const operations = Object.entries(paths).flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, about]) => ({
        method,
        path,
        tags: ["other"],
        ...about,
      })),
    );
    const group = (tag) =>
      card(capital(tag), h("div", operations.filter(({ tags }) => tags[0] === tag).map(operation)));
    const introduction =
      `Version ${info.version}. Calls take and give JSON, and the token travels as ` +
      "`Authorization: Bearer TOKEN`. A refusal is an RFC 9457 problem, with a stable `code` " +
      "and a `detail` for people. The schema for tools is at `/openapi.json`.";
    reference.append(
      h("p", prose(introduction)),
      ...[...new Set(operations.map(({ tags }) => tags[0]))].map(group),
      card("Types", h("div", Object.entries(components.schemas).map(type))),
    );
  });
  main.append(heading("HTTP API"), notices, reference);
}
