/** Stands in for `fetch`, which cannot say how much of a large upload has gone. */
export function uploading(form: FormData, onProgress: (share: number) => void) {
  return (request: Request) =>
    new Promise<Response>((resolve, reject) => {
      const call = new XMLHttpRequest();
      call.open(request.method, request.url);
      call.setRequestHeader("Authorization", request.headers.get("Authorization") ?? "");
      call.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
      call.onload = () => resolve(new Response(call.response, { status: call.status }));
      call.onerror = call.onabort = reject;
      request.signal.onabort = () => call.abort();
      call.send(form);
    });
}
