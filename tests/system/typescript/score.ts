import createClient from "openapi-fetch";
import type { paths } from "./lossd.js";

export async function score(baseUrl: string): Promise<number | string> {
  const { data, error } = await createClient<paths>({ baseUrl }).POST(
    "/v1/losses/binary-cross-entropy",
    { body: { labels: [1, 0], logits: [0, 0] } },
  );
  if (error) throw new Error(error.detail);
  // The spec also declares the binary answers, which come only when Accept asks for one.
  if (typeof data === "string") throw new Error("The answer is not JSON.");
  return data.cost;
}

// The compiler fails if this is ever accepted, as it would be if the types were empty.
type Body = paths["/v1/losses/binary-cross-entropy"]["post"]["requestBody"]["content"];
// @ts-expect-error
export const wrong: Body["application/json"] = { labels: [1], logits: [0], unit: "feet" };
