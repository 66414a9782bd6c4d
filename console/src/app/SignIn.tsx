import { useState } from "preact/hooks";
import { ApiError, connect } from "../api/client";
import { Field, Form } from "../parts/Form";
import { Fault } from "../parts/States";
import { Brand } from "./Brand";
import { farewell, signIn } from "./session";

async function check(secret: string): Promise<void> {
  // A header cannot carry other characters.
  if (!/^[ -~]+$/.test(secret)) throw new ApiError(401, { detail: "That is not a Fanlight key." });
  await connect(() => secret).GET("/v1/console");
  await signIn(secret);
}

export function SignIn() {
  const [error, setError] = useState(farewell ? new Error(farewell) : null);
  return (
    <main class="lobby">
      <Form class="panel stack" onSend={({ key = "" }) => check(key).catch(setError)}>
        <Brand />
        <h1>Sign in</h1>
        <p class="muted">
          Open the link that <code>fanlight serve</code> prints, or paste a key. The admin key is in the file{" "}
          <code>admin.key</code>, in the data folder.
        </p>
        <Field label="Key" name="key" type="password" autocomplete="current-password" required />
        <Fault error={error} />
        <button type="submit" class="button primary">
          Sign in
        </button>
      </Form>
    </main>
  );
}
