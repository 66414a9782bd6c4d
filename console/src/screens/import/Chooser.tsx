import type { FileWithPath } from "file-selector";
import { FolderOpen, Upload } from "lucide-preact";
import { useState } from "preact/hooks";
import { count } from "../../app/wording";
import { Chip } from "../../parts/Chip";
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
      <ul class="row">
        {draft.table && <Chip text={draft.table.name} onRemove={() => onChange({ ...EMPTY, photos: draft.photos })} />}
        {photo && (
          <Chip
            text={isZip(photo) ? photo.name : count(draft.photos.length, "photo")}
            onRemove={() => onChange({ ...draft, photos: [] })}
          />
        )}
      </ul>
      <Fault error={error} />
    </DropZone>
  );
}
