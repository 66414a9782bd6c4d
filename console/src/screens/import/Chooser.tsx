import type { FileWithPath } from "file-selector";
import { FolderOpen, Upload, X } from "lucide-preact";
import { useState } from "preact/hooks";
import { count } from "../../app/wording";
import { DropZone, FileButton } from "../../parts/Files";
import { Fault } from "../../parts/States";
import { type Draft, EMPTY, isZip, withFiles } from "./draft";

export function Chooser({ draft, onChange }: { draft: Draft; onChange: (draft: Draft) => void }) {
  const [error, setError] = useState<Error>();
  function take(files: FileWithPath[]): void {
    try {
      onChange(withFiles(draft, files));
      setError(undefined);
    } catch (fault) {
      setError(fault as Error);
    }
  }
  const chip = (text: string, without: Draft) => (
    <span class="chip">
      {text}
      <button type="button" class="button quiet icon" aria-label={`Remove: ${text}`} onClick={() => onChange(without)}>
        <X />
      </button>
    </span>
  );
  const [photo] = draft.photos;
  return (
    <DropZone class="empty" onFiles={take}>
      <Upload />
      <h2>Drop a table and photos here</h2>
      <p>
        The table is CSV, Excel, Parquet or JSON Lines. Photos come in a folder or a zip, named after their home’s id:{" "}
        <code>42/kitchen.jpg</code> or <code>42_1.jpg</code>.
      </p>
      <div class="row">
        <FileButton multiple onFiles={take}>
          Choose files
        </FileButton>
        <FileButton folder onFiles={take}>
          <FolderOpen /> Choose a folder
        </FileButton>
      </div>
      <div class="row">
        {draft.table && chip(draft.table.name, { ...EMPTY, photos: draft.photos })}
        {photo && chip(isZip(photo) ? photo.name : count(draft.photos.length, "photo"), { ...draft, photos: [] })}
      </div>
      <Fault error={error} />
    </DropZone>
  );
}
