export function Brand() {
  return (
    <span class="brand">
      <img src="console/icon.svg" alt="" width="30" height="30" />
      Fanlight
    </span>
  );
}
