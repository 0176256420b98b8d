import java.util.List;
import java.util.Map;
import org.openapitools.client.ApiClient;
import org.openapitools.client.api.EstimatesApi;
import org.openapitools.client.api.EvaluationsApi;
import org.openapitools.client.api.LossesApi;
import org.openapitools.client.model.*;

/** Prints the figures that test_generated_clients.py expects, one a line. */
public class Score {
  public static void main(String[] arguments) throws Exception {
    var client = new ApiClient();
    client.updateBaseUri(arguments[0]);
    var losses = new LossesApi(client);
    List<Object> labels = List.of(1, 0, 1);
    List<Object> logits = List.of(0.1234567890123456, -2.5, 3);

    var loss = losses.binaryCrossEntropy(LossesApi.APIBinaryCrossEntropyRequest.newBuilder()
        .binaryCrossEntropy(new BinaryCrossEntropy().labels(labels).logits(logits)).build());
    System.out.println(loss.getCost().getDouble());

    List<Object> rows =
        List.of(List.of(0.1234567890123456, 0), new double[] {Double.NEGATIVE_INFINITY, 0});
    var nested = losses.categoricalCrossEntropy(
        LossesApi.APICategoricalCrossEntropyRequest.newBuilder()
            .categoricalCrossEntropy(new CategoricalCrossEntropy().labels(List.of(0, 0)).logits(rows))
            .build());
    System.out.println(nested.getLosses().get(0));
    System.out.println(nested.getCost().getDouble());

    var estimate = new EstimatesApi(client).bernoulli(EstimatesApi.APIBernoulliRequest.newBuilder()
        .bernoulli(new Bernoulli().successes(1_000_000_000_000L).trials(3_000_000_000_000L)).build());
    System.out.println(estimate.getMle());

    var models = Map.of("new", new BinaryModel().logits(logits));
    var report = new EvaluationsApi(client).evaluateBinary(
        EvaluationsApi.APIEvaluateBinaryRequest.newBuilder()
            .evaluateBinary(new EvaluateBinary().labels(labels).models(models)).build());
    System.out.println(report.getModels().get("new").getCost().getDouble());
  }
}
