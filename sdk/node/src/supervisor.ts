import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { type Finding, parseLines } from "./lines.js";

/** How one process of a server ended. */
export interface Ending {
  server: string;
  error?: string;
  /** The recorded calls that this process did not get. */
  unused?: Finding[];
}

/** The milliseconds that a process has to end, once it is told to. */
export const patience = 30_000;

/**
 * The other side of `--supervisor`. A client starts its servers as it likes, and may not
 * wait for them, so only their connections tell a test that they exist and have ended.
 */
export class Supervisor {
  readonly #said = new Map<Socket, Promise<string>>();
  readonly #listener = createServer((socket) => {
    let text = "";
    socket.setEncoding("utf8").on("data", (more: string) => (text += more));
    socket.on("error", () => {}); // it closes too, and then lacks its last line
    this.#said.set(socket, new Promise((resolve) => socket.on("close", () => resolve(text))));
  });

  static async start(): Promise<Supervisor> {
    const supervisor = new Supervisor();
    await once(supervisor.#listener.listen(0, "127.0.0.1").unref(), "listening");
    return supervisor;
  }

  get port(): number {
    return (this.#listener.address() as AddressInfo).port;
  }

  /** Ends every process that has started so far, and waits for each. */
  async endAll(): Promise<Ending[]> {
    // Connections are accepted in order, so none is still waiting once ours has been closed.
    await once(connect(this.port, "127.0.0.1").end().resume(), "close");
    const all = [...this.#said];
    this.#said.clear();
    const texts = await Promise.all(all.map(([socket, text]) => (socket.end().setTimeout(patience, () => socket.destroy()), text)));
    return texts.flatMap((text) => {
      const [first, last] = parseLines<Ending>(text);
      return first ? [{ ...first, ...(last ?? { error: "its process was killed, or did not end when told to" }) }] : [];
    });
  }

  close(): void {
    this.#listener.close();
  }
}
