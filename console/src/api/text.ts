import { answer, api } from "./client";
import type { Schemas } from "./types";

/** A guest decides how long its files and its output are, so only their start is read. */
export const MOST_TEXT_BYTES = 256 * 1024;

export type Excerpt = { text: string; cut: boolean };

export const fromBase64 = (encoded: string) => Uint8Array.from(atob(encoded), (letter) => letter.charCodeAt(0));

export async function excerptOf(stream: ReadableStream<Uint8Array> | null | undefined): Promise<Excerpt> {
  const reader = stream?.getReader();
  const decoder = new TextDecoder();
  let text = "";
  let room = MOST_TEXT_BYTES;
  for (let part = await reader?.read(); part && !part.done; part = await reader?.read()) {
    text += decoder.decode(part.value.subarray(0, room), { stream: true });
    room -= part.value.length;
    if (room < 0) {
      await reader?.cancel();
      return { text, cut: true };
    }
  }
  return { text: text + decoder.decode(), cut: false };
}

export async function readBlob(blob: Schemas["Blob"]): Promise<Excerpt> {
  if (!blob.artifact_id) {
    return { text: new TextDecoder().decode(fromBase64(blob.base64 ?? "")), cut: false };
  }
  const params = { path: { id: blob.artifact_id } };
  return excerptOf(await answer(api.GET("/v1/artifacts/{id}", { params, parseAs: "stream" })));
}
