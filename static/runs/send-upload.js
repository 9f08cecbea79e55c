import { csrfHeader, get, UNREACHABLE } from "../common/api.js";

const PENDING = ["queued", "importing"];

// XMLHttpRequest, because fetch does not report how much has been sent.
function post(body, onProgress, signal) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", "/api/v1/uploads/");
    for (const [name, value] of Object.entries(csrfHeader())) request.setRequestHeader(name, value);
    request.responseType = "json";
    request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    request.onerror = () => reject(new Error(UNREACHABLE));
    request.onabort = () => reject(signal.reason);
    request.onload = () => {
      const reply = request.response;
      if (reply?.status) resolve(reply);
      else reject(new Error(reply?.detail ?? `The server answered ${request.status}.`));
    };
    signal.addEventListener("abort", () => request.abort());
    request.send(body);
  });
}

/** The upload's final state, whether imported or failed. */
export async function sendUpload(files, fields, onProgress, signal) {
  const body = new FormData();
  for (const [name, value] of fields) body.append(name, value);
  for (const { path, file } of files) body.append("file", file, path);
  let reply = await post(body, onProgress, signal);
  while (PENDING.includes(reply.status)) {
    await new Promise((resolve) => setTimeout(resolve, 500));
    reply = await get(`uploads/${reply.id}/`, { wait: 20 });
    signal.throwIfAborted();
  }
  return reply;
}
