import { useQuery } from "@tanstack/preact-query";
import { ImagePlus } from "lucide-preact";
import { data, multipart, type Schemas } from "../../api/client";
import { api } from "../../api/queries";
import { listingQuery } from "../../api/reads";
import { useMarket, useSession } from "../../app/context";
import { parameter } from "../../app/route";
import { day, homeName, label } from "../../app/wording";
import { FileButton, PHOTO_TYPES } from "../../parts/Files";
import { keyFacts } from "../../parts/HomeCard";
import { JobStatus, useJob } from "../../parts/Job";
import { Heading, Section, Terms } from "../../parts/Layout";
import { Fault, Loaded, Notes } from "../../parts/States";
import { Duplicates } from "./Duplicates";
import { Hero, Rooms } from "./Rooms";
import { LookAlikes, SimilarSales } from "./Similar";
import { Worth } from "./Worth";

type Home = Schemas["Listing"];

const FACTS = [
  "property_type",
  "living_area",
  "plot_area",
  "rooms",
  "bedrooms",
  "bathrooms",
  "floor",
  "year_built",
  "monthly_fee",
  "list_price",
  "postal_code",
  "status",
] as const;

export function Listing() {
  const { market } = useMarket();
  const listing = useQuery(listingQuery(market.id, parameter("id") ?? ""));
  return (
    <>
      {!listing.data && <Heading title={homeName(parameter("id") ?? "")} />}
      <Loaded query={listing}>{(home) => <Shown home={home} />}</Loaded>
    </>
  );
}

function Shown({ home }: { home: Home }) {
  const { path, say } = useMarket();
  const { mayWrite } = useSession();
  const params = { path: { ...path, listing_id: home.id } };
  // A photo has no room until its job has run, and cannot be searched by before then.
  const pictured = home.photos.some(({ room }) => room);
  const rooms = useQuery({
    queryKey: ["rooms", params],
    enabled: pictured,
    queryFn: () => data(api.GET("/v1/markets/{market}/rooms/listings/{listing_id}", { params })),
  });
  const upload = useJob((files: File[]) =>
    api.POST("/v1/markets/{market}/listings/{listing_id}/photos", {
      params,
      body: { files },
      bodySerializer: multipart,
    }),
  );
  const price = home.price
    ? `${say.closed} for ${say.money(home.price)}`
    : home.list_price && `Asking ${say.money(home.list_price)}`;

  return (
    <>
      <Heading title={homeName(home.id, home.address)} lead={[price, keyFacts(home, say)].filter(Boolean).join(" · ")}>
        {mayWrite && (
          <FileButton accept={PHOTO_TYPES} multiple disabled={upload.busy} onFiles={upload.start.mutate}>
            <ImagePlus /> Add photos
          </FileButton>
        )}
      </Heading>
      <JobStatus job={upload}>
        {({ items }: { items: { name: string; error?: Schemas["Problem"] }[] }) => (
          <Notes notes={items.flatMap(({ name, error }) => (error ? `${name}: ${error.detail}` : []))} />
        )}
      </JobStatus>
      <Fault error={rooms.error} retry={rooms.refetch} />
      {pictured && !rooms.error && <Hero home={home} rooms={rooms.data} />}
      <div class="columns level">
        <Facts home={home} />
        <Worth id={home.id} />
      </div>
      {rooms.data && <Rooms home={home} rooms={rooms.data} />}
      {pictured ? <LookAlikes id={home.id} /> : <SimilarSales id={home.id} />}
      {rooms.data && <Duplicates home={home} />}
    </>
  );
}

function Facts({ home }: { home: Home }) {
  const { say } = useMarket();
  const known = [...FACTS.map((name) => [name, home[name]] as const), ...Object.entries(home.attributes ?? {})];
  const terms = known.flatMap(([name, value]) =>
    value == null ? [] : [[label(name), say.fact(name, value)] as const],
  );
  const sales = home.sales
    .toReversed()
    .map(({ date, price }) => [date ? `${say.closed} ${day(date)}` : say.closed, say.money(price)] as const);
  return (
    <Section title="Facts" panel>
      <Terms look="facts" terms={[...sales, ...terms, ["Listing id", home.id]]} />
    </Section>
  );
}
