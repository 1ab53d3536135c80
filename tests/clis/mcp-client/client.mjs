// Starts the server that the arguments name and prints its tools. Then it makes one call for each line of input.
import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

/** @param {unknown} value */
const print = (value) => console.log(JSON.stringify(value));

const [name, command, ...args] = process.argv.slice(2);
const env = /** @type {Record<string, string>} */ (process.env);
const client = new Client({ name, version: "1" });
await client.connect(new StdioClientTransport({ command, args, env }));
print({ ...(await client.listTools()), instructions: client.getInstructions() });

for await (const line of createInterface({ input: process.stdin })) {
  /** @type {{ name: string, arguments: Record<string, unknown> }} */
  const call = JSON.parse(line);
  /** @type {unknown[]} */
  const progress = [];
  const called = client.callTool(call, { onprogress: (report) => progress.push(report) });
  print({ ...(await called.catch((/** @type {Error} */ error) => ({ error: error.message }))), progress });
}
await client.close();
