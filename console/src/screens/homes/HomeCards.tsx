import type { Schemas } from "../../api/client";
import { label } from "../../app/wording";
import { cover, HomeCard } from "../../parts/HomeCard";
import { Photo } from "../../parts/Photo";
import { Picture } from "../../parts/Picture";

export function HomeCards({ homes }: { homes: Schemas["Listing"][] }) {
  // A page of nothing but placeholders would be noise.
  const pictured = homes.some(({ photos }) => photos.length);
  return (
    <ul class="cards">
      {homes.map((home) => {
        const photo = cover(home.photos.filter(({ current }) => current)) ?? cover(home.photos);
        const picture = photo ? (
          <Photo id={photo.id} alt={label(photo.room ?? "photo")} />
        ) : (
          pictured && <Picture blob={null} alt="No photo" />
        );
        return <HomeCard key={home.id} id={home.id} home={home} picture={picture} />;
      })}
    </ul>
  );
}
