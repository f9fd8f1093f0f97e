import { useQuery } from "@tanstack/react-query";
import { Activity, Square } from "lucide-react";
import { answer, api, byId } from "../api/client";
import { LIVE_MS } from "../api/queries";
import { fromBase64, MOST_TEXT_BYTES } from "../api/text";
import type { Sandbox } from "../api/types";
import { DialogAction } from "../ui/actions";
import { Table } from "../ui/data";
import { bytes, commandLine, plain } from "../ui/format";
import { Select, type Values } from "../ui/forms";
import { useParam } from "../ui/hooks";
import { Code } from "../ui/output";
import { Card } from "../ui/Page";
import { Empty, Loaded } from "../ui/states";
import { isConsoleShell } from "../terminal/shell";

export function Processes({ sandbox: { sandbox_id: id } }: { sandbox: Sandbox }) {
  const [shown, show] = useParam("process");
  const processes = useQuery({
    queryKey: ["processes", id],
    queryFn: async () => (await answer(api.GET("/v1/sandboxes/{id}/processes", byId(id)))).processes,
    refetchInterval: LIVE_MS,
  });
  const signal = async (processId: string, values: Values) => {
    const params = { path: { id, process_id: processId } };
    await answer(
      api.POST("/v1/sandboxes/{id}/processes/{process_id}/signals", {
        params,
        body: { signal: Number(values("signal")) },
      }),
    );
    return "Sent the signal.";
  };
  return (
    <>
      <Card
        title="Processes"
        about="Those that were started through the API and still run. Their children are not listed."
      >
        <Loaded query={processes}>
          {(rows) =>
            rows.length === 0 ? (
              <Empty icon={Activity} title="Nothing is running">
                <p>
                  Open the terminal, or call <code>sandbox.spawn(…)</code>.
                </p>
              </Empty>
            ) : (
              <Table
                rows={rows}
                keyOf={(each) => each.process_id}
                columns={{
                  Command: (each) => (
                    <button
                      className="entry"
                      aria-current={each.process_id === shown}
                      onClick={() => show(each.process_id)}
                    >
                      <span className="mono clip">
                        {isConsoleShell(each) ? "The console's shell" : commandLine(each.command)}
                      </span>
                      {each.pty && <span className="chip">terminal</span>}
                    </button>
                  ),
                  ">PID": (each) => each.pid,
                  ">Output": (each) => bytes(each.next_offset),
                  Actions: (each) => (
                    <DialogAction
                      label="Stop"
                      of={`process ${each.pid}`}
                      icon={Square}
                      look="small"
                      title={`Stop process ${each.pid}?`}
                      confirm="Send signal"
                      destructive
                      run={(values) => signal(each.process_id, values)}
                    >
                      <Select label="Signal" name="signal">
                        <option value={15}>SIGTERM: ask it to end</option>
                        <option value={2}>SIGINT: interrupt it</option>
                        <option value={9}>SIGKILL: end it at once</option>
                      </Select>
                    </DialogAction>
                  ),
                }}
              />
            )
          }
        </Loaded>
      </Card>
      {shown && <Tail id={id} processId={shown} />}
    </>
  );
}

function Tail({ id, processId }: { id: string; processId: string }) {
  const path = { id, process_id: processId };
  const tail = useQuery({
    queryKey: ["output", id, processId],
    queryFn: async () => {
      const { next_offset } = await answer(api.GET("/v1/sandboxes/{id}/processes/{process_id}", { params: { path } }));
      const query = { offset: Math.max(0, next_offset - MOST_TEXT_BYTES / 4) };
      const { chunks, exit } = await answer(
        api.GET("/v1/sandboxes/{id}/processes/{process_id}/output", { params: { path, query } }),
      );
      const decoder = new TextDecoder();
      return {
        text: chunks.map((chunk) => decoder.decode(fromBase64(chunk.data_base64), { stream: true })).join(""),
        exit,
      };
    },
    refetchInterval: ({ state }) => !state.data?.exit && !state.error && LIVE_MS,
  });
  return (
    <Card title="Latest output" about={tail.data?.exit && `It has ended, with exit code ${tail.data.exit.exit_code}.`}>
      <Loaded query={tail}>
        {({ text }) => (
          <Code label="Latest output" follows>
            {plain(text) || "Nothing yet."}
          </Code>
        )}
      </Loaded>
    </Card>
  );
}
