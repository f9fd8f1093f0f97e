import { useQuery } from "@tanstack/react-query";
import { Download, File, FileSymlink, Folder, FolderOpen, Trash2, Upload } from "lucide-react";
import { useRef } from "react";
import { answer, api, everyPage, MOST_ITEMS } from "../api/client";
import { refresh } from "../api/queries";
import { excerptOf } from "../api/text";
import type { Sandbox } from "../api/types";
import { Action, DialogAction } from "../ui/actions";
import { Ago, Table } from "../ui/data";
import { bytes, figure, MIB } from "../ui/format";
import { useParam } from "../ui/hooks";
import { Code, Cut } from "../ui/output";
import { Card } from "../ui/Page";
import { Empty, Loaded } from "../ui/states";
import { toast } from "../ui/toasts";

/** The browser holds a download in memory until it is whole. */
const MOST_DOWNLOAD_BYTES = 512 * MIB;

const join = (folder: string, name: string) => `${folder.replace(/\/$/, "")}/${name}`;
const at = (id: string, path: string) => ({ path: { id }, query: { path } });

export function Files({ sandbox: { sandbox_id: id } }: { sandbox: Sandbox }) {
  const [folder, setFolder] = useParam("folder", "/workspace", "push");
  const [file, setFile] = useParam("file");
  const entries = useQuery({
    queryKey: ["files", id, folder],
    queryFn: () =>
      everyPage(
        (page) =>
          api.GET("/v1/sandboxes/{id}/files/entries", { params: { path: { id }, query: { path: folder, ...page } } }),
        (page) => page.entries,
      ),
  });
  const enter = (path: string) => {
    setFolder(path);
    setFile("");
  };
  const open = async (name: string, type: string) => {
    // Only the guest can say where a link leads, and a path that ends in "/." must be a folder.
    const target =
      type === "symlink" && api.GET("/v1/sandboxes/{id}/files/stat", { params: at(id, join(folder, `${name}/.`)) });
    if (type === "directory" || (target && (await target).data?.type === "directory")) enter(join(folder, name));
    else setFile(name);
  };
  const remove = async (name: string) => {
    const query = { path: join(folder, name), recursive: true };
    await answer(api.DELETE("/v1/sandboxes/{id}/files", { params: { path: { id }, query } }));
    if (name === file) setFile("");
    return `Deleted ${name}.`;
  };
  const parts = folder.split("/").filter(Boolean);

  return (
    <div className={file ? "split" : undefined}>
      <Card
        title={
          <span className="path mono">
            <button aria-label="Root folder" onClick={() => enter("/")}>
              /
            </button>
            {parts.map((part, index) => (
              <button key={index} onClick={() => enter(`/${parts.slice(0, index + 1).join("/")}`)}>
                {part}/
              </button>
            ))}
          </span>
        }
        actions={<UploadButton id={id} folder={folder} />}
      >
        <Loaded query={entries}>
          {(listed) =>
            listed.length === 0 ? (
              <Empty icon={FolderOpen} title="This folder is empty" />
            ) : (
              <>
                <Table
                  key={folder}
                  keyOf={(entry) => entry.name}
                  rows={listed.toSorted((a, b) => Number(b.type === "directory") - Number(a.type === "directory"))}
                  columns={{
                    Name: ({ name, type }) => (
                      <button
                        className="entry"
                        aria-current={name === file}
                        onClick={() => void open(name, type).catch((error: Error) => toast(error.message, "bad"))}
                      >
                        {type === "directory" ? (
                          <Folder className="folder" />
                        ) : type === "symlink" ? (
                          <FileSymlink />
                        ) : (
                          <File />
                        )}
                        <span className="clip">{name}</span>
                      </button>
                    ),
                    ">Size": (entry) => entry.type === "file" && bytes(entry.size),
                    ">Modified": (entry) => <Ago at={entry.modified_at} />,
                    Actions: ({ name }) => (
                      <DialogAction
                        label="Delete"
                        of={name}
                        icon={Trash2}
                        look="quiet icon small"
                        title={`Delete ${name}?`}
                        confirm="Delete"
                        destructive
                        run={() => remove(name)}
                      >
                        <p className="muted">A folder goes with all that is in it.</p>
                      </DialogAction>
                    ),
                  }}
                />
                {listed.length >= MOST_ITEMS && (
                  <p className="hint padded">Only the first {figure(MOST_ITEMS)} are listed.</p>
                )}
              </>
            )
          }
        </Loaded>
      </Card>
      {file && <Viewer id={id} name={file} path={join(folder, file)} />}
    </div>
  );
}

function UploadButton({ id, folder }: { id: string; folder: string }) {
  const input = useRef<HTMLInputElement>(null);
  const upload = async (files: globalThis.File[]) => {
    for (const file of files) {
      const raw = {
        body: file as never,
        bodySerializer: () => file,
        headers: { "Content-Type": "application/octet-stream" },
      };
      await answer(api.PUT("/v1/sandboxes/{id}/files", { params: at(id, join(folder, file.name)), ...raw }));
      toast(`Uploaded ${file.name}.`);
      refresh();
    }
  };
  return (
    <>
      <button className="button quiet" onClick={refresh}>
        Refresh
      </button>
      <button className="button" onClick={() => input.current?.click()}>
        <Upload />
        Upload
      </button>
      <input
        ref={input}
        type="file"
        multiple
        hidden
        onChange={({ target }) => {
          upload([...(target.files ?? [])]).catch((error: Error) => toast(error.message, "bad"));
          target.value = "";
        }}
      />
    </>
  );
}

function Viewer({ id, name, path }: { id: string; name: string; path: string }) {
  const read = () => answer(api.GET("/v1/sandboxes/{id}/files", { params: at(id, path), parseAs: "stream" }));
  const content = useQuery({ queryKey: ["file", id, path], queryFn: async () => excerptOf(await read()) });
  const download = async () => {
    let received = 0;
    const bounded = new TransformStream<Uint8Array, Uint8Array>({
      transform(part, next) {
        received += part.length;
        if (received > MOST_DOWNLOAD_BYTES) next.terminate();
        else next.enqueue(part);
      },
    });
    const whole = await new Response((await read())?.pipeThrough(bounded)).blob();
    if (received > MOST_DOWNLOAD_BYTES) {
      throw new Error(`${name} is over ${bytes(MOST_DOWNLOAD_BYTES)}. Download it with the ramet command.`);
    }
    // Under any other type, a guest's page could be opened in the console's origin.
    const href = URL.createObjectURL(new Blob([whole], { type: "application/octet-stream" }));
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  };
  return (
    <Card
      title={<span className="mono clip">{name}</span>}
      actions={<Action label="Download" icon={Download} run={download} />}
    >
      <Loaded query={content}>
        {({ text, cut }) =>
          text.includes("\0") ? (
            <Empty icon={File} title="This file is not text" />
          ) : (
            <>
              <Code label={name}>{text}</Code>
              {cut && <Cut />}
            </>
          )
        }
      </Loaded>
    </Card>
  );
}
