// OpenAI's own client against a gateway. official_test.go runs this, and scripts the provider behind it.
import assert from "node:assert/strict";
import OpenAI from "openai";

const client = new OpenAI();
const say = (content) => ({ model: "fast", messages: [{ role: "user", content }] });

const listed = [];
for await (const model of client.models.list()) listed.push(model.id);
assert.deepEqual(listed, ["embed", "fast"]);
assert.equal((await client.models.retrieve("fast")).context_length, 32768);

const whole = await client.chat.completions.create(say("one two"));
assert.equal(whole.choices[0].message.content, "echo one two");
assert.equal(whole.usage.total_tokens, whole.usage.prompt_tokens + whole.usage.completion_tokens);

const pieces = [];
const stream = client.chat.completions.stream({ ...say("one two"), stream_options: { include_usage: true } });
const streamed = await stream.on("content", (piece) => pieces.push(piece)).finalChatCompletion();
assert.deepEqual(pieces, ["echo ", "one ", "two"]);
assert.deepEqual(streamed.usage, whole.usage);

const parameters = { type: "object", properties: { city: { type: "string" } } };
const tools = [{ type: "function", function: { name: "weather", description: "", parameters, parse: JSON.parse, function: ({ city }) => `sleet in ${city}` } }];
for (const stream of [false, true]) {
  assert.equal(await client.chat.completions.runTools({ ...say("call"), tools, stream }).finalContent(), "echo sleet in Oslo");
}

for (const format of [{}, { encoding_format: "float" }]) {
  const { data, usage } = await client.embeddings.create({ model: "embed", input: "a", ...format });
  assert.deepEqual([[...data[0].embedding], usage.prompt_tokens], [[0, 0.5, -2], 7]);
}
assert.deepEqual([...(await client.embeddings.create({ model: "embed", input: ["a"], dimensions: 2 })).data[0].embedding], [0, 1]);

await assert.rejects(client.chat.completions.create({ ...say("hi"), model: "smart" }), OpenAI.PermissionDeniedError);
await assert.rejects(client.chat.completions.create({ ...say("hi"), model: "none" }), OpenAI.NotFoundError);
await assert.rejects(new OpenAI({ apiKey: "wrong" }).models.list(), OpenAI.AuthenticationError);
await assert.rejects(client.chat.completions.create({ ...say("overflow"), stream: true }), { status: 400, code: "context_length_exceeded" });
await assert.rejects(client.chat.completions.stream(say("cut")).finalChatCompletion(), /broke off/);
await assert.rejects(client.chat.completions.create(say("the eleventh")), { status: 429, code: "insufficient_quota" });
