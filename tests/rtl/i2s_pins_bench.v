// Two microphones, a DAC and a button, each knowing only the pins of the top level.
module bench;
  parameter FRAMES = 1;

  reg clk = 0, rst = 1, button = 0, mic_sd = 1'bz;
  wire mic_sck, mic_ws, dac_sck, dac_ws, dac_sd, bypassed;
  top top(
    .clk(clk), .rst(rst), .button(button), .bypassed(bypassed),
    .mic_sck(mic_sck), .mic_ws(mic_ws), .mic_sd(mic_sd),
    .dac_sck(dac_sck), .dac_ws(dac_ws), .dac_sd(dac_sd)
  );
  always #5 clk = !clk;

  // For each frame: whether the button is down, then the left and right words.
  reg [48:0] script [0:FRAMES-1];
  initial begin
    $readmemh("script.hex", script);
    #42 rst = 0;
    #(FRAMES * 1000000) $display("stalled");
    $finish;
  end

  // A microphone reads WS as SCK rises, sends 24 bits from the next fall, and then lets go of SD.
  integer frame = -1, unsent = 0;
  reg mic_side = 1;
  reg [23:0] word;
  always @(posedge mic_sck) if (mic_ws != mic_side) begin
    mic_side = mic_ws;
    if (!mic_ws) frame = frame + 1;
    word = mic_ws ? script[frame][23:0] : script[frame][47:24];
    button = script[frame][48];
    unsent = 24;
  end
  always @(negedge mic_sck) begin
    mic_sd = 1'bx;
    if (unsent == 0) mic_sd <= #12 1'bz;
    else begin
      unsent = unsent - 1;
      mic_sd <= #12 word[unsent];
    end
  end

  // The bit that comes with a change of WS is the last of the word before.
  integer words = 0, length = 0;
  reg dac_side = 1;
  reg [31:0] heard;
  always @(posedge dac_sck) begin
    heard = {heard[30:0], dac_sd};
    length = length + 1;
    if (dac_ws != dac_side) begin
      if (words > 0) $display("%0d %0d %0d %0d %0d", $time / 10, length, dac_side, $signed(heard), bypassed);
      if (words == 2 * FRAMES) $finish;
      words = words + 1;
      length = 0;
      dac_side = dac_ws;
    end
  end
endmodule
